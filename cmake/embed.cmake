# cmake -DFROM=FILE -DTO=SOURCE -DNAME=SYMBOL -P embed.cmake: a C source that holds the file's text.
# The hash makes the source change with the file, for ccache.
file(SHA1 ${FROM} hash)
file(WRITE ${TO} "const char ${NAME}_hash[] = \"${hash}\";\n"
  "__asm__(\".section .rodata\\n.globl ${NAME}\\n.hidden ${NAME}\\n${NAME}:\\n.incbin \\\"${FROM}\\\"\\n.byte 0\\n.text\");\n")
