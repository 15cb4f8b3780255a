/* `tallybox --complete WORD... CURRENT`, which the scripts in completions/ call. */
#pragma once

/*
 * The words follow "tallybox", and the last is the one being typed. Prints one line that says what
 * to offer: files, directories, hosts, variables or words. After "words" comes one on each line,
 * with a tab before any description. The shell picks those that match, and it deals with all that
 * follows `--`. Gives an exit code.
 */
int completions_print(char **words);
