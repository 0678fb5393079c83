/* Assembled once per embedded file, with SYMBOL, SIZE_SYMBOL and PATH defined. See embedded.h. */
#ifdef _WIN32
    .section .rdata, "dr"
#else
    .section .rodata
#endif
    .global SYMBOL, SIZE_SYMBOL
    .balign 16
SYMBOL:
    .incbin PATH
1:  .byte 0
    .balign 4
SIZE_SYMBOL:
    .long 1b - SYMBOL
#ifdef __ELF__
    .section .note.GNU-stack, "", %progbits
#endif
