# Writes a text file as the C string `name`, with each file that it includes pasted in once.
function embed(path,    line, quoted) {
    if (path in seen)
        return
    seen[path] = 1
    while ((getline line < path) > 0) {
        if (line ~ /^#include "/) {
            split(line, quoted, "\"")
            embed(quoted[2])
        } else if (line !~ /^#pragma once/) {
            gsub(/[\\"?]/, "\\\\&", line)
            print "\"" line "\\n\""
        }
    }
}

BEGIN {
    print "const char " name "[] ="
    embed(ARGV[1])
    print ";"
}
