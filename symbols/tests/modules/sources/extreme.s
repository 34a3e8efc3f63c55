# DWARF that no compiler writes: calls that are inlined 300,000 deep, and entries that lead back to themselves.
    .text
    .globl main, circular
    .type main, @function
    .type circular, @function
main:
    xor %eax, %eax
    ret
    .size main, 3
circular:
    ret
    .size circular, 1

    .data
    .type whole, @object
whole:
    .quad 0
    .size whole, 8

    .set UNIT, 1; .set FUNCTION, 2; .set INLINED, 3; .set ABSTRACT, 4; .set INSTANCE, 5
    .set STRUCTURE, 6; .set MEMBER, 7; .set VARIABLE, 8; .set POINTER, 9

    .section .debug_abbrev
    .macro abbreviation code, tag, children, attributes:vararg
    .byte \code, \tag, \children, \attributes, 0, 0
    .endm
    .set NAME, 0x03; .set LOW_PC, 0x11; .set HIGH_PC, 0x12; .set ORIGIN, 0x31; .set TYPE, 0x49; .set LOCATION, 0x02
    .set CALL_LINE, 0x59
    .set ADDRESS, 0x01; .set STRING, 0x08; .set BYTE, 0x0b; .set REFERENCE, 0x13; .set EXPRESSION, 0x18
    abbreviation UNIT, 0x11, 1, LOW_PC, ADDRESS, HIGH_PC, BYTE
    abbreviation FUNCTION, 0x2e, 1, NAME, STRING, TYPE, REFERENCE, LOW_PC, ADDRESS, HIGH_PC, BYTE
    abbreviation INLINED, 0x1d, 1, ORIGIN, REFERENCE, LOW_PC, ADDRESS, HIGH_PC, BYTE, CALL_LINE, BYTE
    abbreviation ABSTRACT, 0x2e, 0, NAME, STRING
    abbreviation INSTANCE, 0x2e, 0, ORIGIN, REFERENCE, LOW_PC, ADDRESS, HIGH_PC, BYTE
    abbreviation STRUCTURE, 0x13, 1, NAME, STRING
    abbreviation MEMBER, 0x0d, 0, TYPE, REFERENCE
    abbreviation VARIABLE, 0x34, 0, TYPE, REFERENCE, LOCATION, EXPRESSION
    abbreviation POINTER, 0x0f, 0, TYPE, REFERENCE
    .byte 0

    .section .debug_info
.Lunit:
    .long .Lend - .Lunit - 4; .short 4; .long 0; .byte 8
    .byte UNIT; .quad main; .byte 4
.Linner:
    .byte ABSTRACT; .string "inner"
.Lcircular:
    .byte INSTANCE; .long .Lcircular - .Lunit; .quad circular; .byte 1
.Lpointer:
    .byte POINTER; .long .Lpointer - .Lunit
.Lstructure:
    .byte STRUCTURE; .string "own"
    .rept 1000
    .byte MEMBER; .long .Lstructure - .Lunit
    .endr
    .byte 0
    .byte VARIABLE; .long .Lstructure - .Lunit; .byte 9, 3; .quad whole
    .byte FUNCTION; .string "main"; .long .Lpointer - .Lunit; .quad main; .byte 3
    .rept 300000
    .byte INLINED; .long .Linner - .Lunit; .quad main; .byte 3, 1
    .endr
    .skip 300000 + 2
.Lend:

    .section .note.GNU-stack, "", @progbits
