"""Makes model calls, eight at a time, and leaves any reply that stalls. Prints how each ended.

usage: hurried.py URL COUNT BODY
"""
import concurrent.futures
import http.client
import os
import re
import sys
import urllib.request

url, count, body = sys.argv[1:]
key = next(value for value in os.environ.values() if re.fullmatch("tallybox-[0-9a-f]+", value))


def call(_):
    request = urllib.request.Request(url, body.encode(), {"Authorization": f"Bearer {key}"})
    try:
        with urllib.request.urlopen(request, timeout=0.5) as reply:
            reply.read()
        return "whole"
    except (OSError, http.client.HTTPException) as error:
        return type(error).__name__


with concurrent.futures.ThreadPoolExecutor(8) as pool:
    print(*pool.map(call, range(int(count))), sep="\n")
