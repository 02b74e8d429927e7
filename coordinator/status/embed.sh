#!/bin/sh
# Usage: embed.sh NAME FILE...
# Prints C that defines the string NAME as the files' content, one after another.
set -eu
echo "const char $1[] = \"\""
shift
cat "$@" | od -An -v -to1 | sed 's/ /\\/g; s/.*/"&"/'
echo ';'
