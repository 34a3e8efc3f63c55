# Call frame information whose common entry has an augmentation of so many LETTERS.
    .text
    .globl main
    .type bare, @function
main:
bare:
    ud2
    .size bare, 2

    .section .debug_frame
    .long 1f - . - 4, -1; .byte 1
    .fill LETTERS, 1, 'S'
    .byte 0, 1, 0x78, 16
1:  .long 20, 0; .quad bare, 2

    .section .note.GNU-stack, "", @progbits
