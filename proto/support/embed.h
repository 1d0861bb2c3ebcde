/* Puts a file into the program. */
#ifndef PROTO_SUPPORT_EMBED_H
#define PROTO_SUPPORT_EMBED_H

/* Defines `const uint8_t name[]`, with a NUL after its last byte, and `const size_t name_size`. The path is from the
 * project's root or from the folder of generated files, and the Makefile must name it as a prerequisite. */
#define EMBED_FILE(name, path)                                                                                         \
    __asm__(".pushsection .rodata\n"                                                                                   \
            ".global " #name ", " #name "_size\n"                                                                      \
            ".hidden " #name ", " #name "_size\n" #name ":\n"                                                          \
            ".incbin \"" path "\"\n"                                                                                   \
            "1: .byte 0\n"                                                                                             \
            ".balign 8\n" #name "_size: .quad 1b - " #name "\n"                                                        \
            ".popsection\n")

#endif
