#!/bin/sh
# Writes one of the host's blobs to the file `contents`.
# usage: ID
git cat-file blob "$1" >contents
