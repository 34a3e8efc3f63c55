# What DWARF 5 allows, and compilers of C, C++ and Rust do not write. The assembler is given LANGUAGE.
    .text
    .globl main
    .type main, @function
main:
    nop
.Linlined:
    xor %eax, %eax
    ret
    .size main, 4

    .set UNIT, 1; .set BASE, 2; .set VARIABLE, 3; .set ARRAY, 4; .set ORDERED, 5; .set SPACED, 6; .set DESCRIBED, 7
    .set UP_TO, 8; .set BETWEEN, 9; .set COMPUTED, 10; .set ENUMERATION, 11; .set IMMUTABLE, 12; .set STRUCTURE, 13
    .set MEMBER, 14; .set ABSTRACT, 15; .set PARAMETER, 16; .set FUNCTION, 17; .set INLINED, 18; .set ARGUMENT, 19

    .section .debug_abbrev
    .macro abbreviation code, tag, children, attributes:vararg
    .byte \code, \tag, \children, \attributes, 0, 0
    .endm
    .set LOCATION, 0x02; .set NAME, 0x03; .set ORDERING, 0x09; .set SIZE, 0x0b; .set LOW_PC, 0x11; .set HIGH_PC, 0x12
    .set SOURCE, 0x13; .set LOWER, 0x22; .set BIT_STRIDE, 0x2e; .set UPPER, 0x2f; .set ORIGIN, 0x31
    .set DECLARATION, 0x3c; .set ENCODING, 0x3e; .set TYPE, 0x49; .set DATA, 0x50
    .set CALL_LINE, 0x59; .set BIT_OFFSET, 0x6b
    .set ADDRESS, 0x01; .set STRING, 0x08; .set BYTE, 0x0b; .set FLAG, 0x0c; .set SIGNED, 0x0d; .set REFERENCE, 0x13
    .set OFFSET, 0x17; .set EXPRESSION, 0x18
    abbreviation UNIT, 0x11, 1, SOURCE, BYTE, LOW_PC, ADDRESS, HIGH_PC, BYTE
    abbreviation BASE, 0x24, 0, SIZE, BYTE, ENCODING, BYTE
    abbreviation VARIABLE, 0x34, 0, TYPE, REFERENCE, LOCATION, EXPRESSION
    abbreviation ARRAY, 0x01, 1, TYPE, REFERENCE
    abbreviation ORDERED, 0x01, 1, TYPE, REFERENCE, ORDERING, BYTE
    abbreviation SPACED, 0x01, 1, TYPE, REFERENCE, BIT_STRIDE, BYTE
    abbreviation DESCRIBED, 0x01, 1, TYPE, REFERENCE, DATA, EXPRESSION
    abbreviation UP_TO, 0x21, 0, UPPER, BYTE
    abbreviation BETWEEN, 0x21, 0, LOWER, SIGNED, UPPER, SIGNED
    abbreviation COMPUTED, 0x21, 0, LOWER, EXPRESSION, UPPER, BYTE
    abbreviation ENUMERATION, 0x04, 0, TYPE, REFERENCE
    abbreviation IMMUTABLE, 0x4b, 0, TYPE, REFERENCE
    abbreviation STRUCTURE, 0x13, 1, SIZE, BYTE
    abbreviation MEMBER, 0x0d, 0, TYPE, REFERENCE, NAME, STRING, BIT_OFFSET, BYTE, DECLARATION, FLAG
    abbreviation ABSTRACT, 0x2e, 1, NAME, STRING
    abbreviation PARAMETER, 0x05, 0, TYPE, REFERENCE
    abbreviation FUNCTION, 0x2e, 1, NAME, STRING, LOW_PC, ADDRESS, HIGH_PC, BYTE
    abbreviation INLINED, 0x1d, 1, ORIGIN, REFERENCE, LOW_PC, ADDRESS, HIGH_PC, BYTE, CALL_LINE, BYTE
    abbreviation ARGUMENT, 0x05, 0, ORIGIN, REFERENCE, LOCATION, OFFSET
    .byte 0

    # An entry whose first attribute refers to another.
    .macro entry code, target=.Lint
    .byte \code; .long \target - .Lunit
    .endm
    # A variable, whose type follows.
    .macro variable name
    .pushsection .data
    .type \name, @object
\name: .skip 64
    .size \name, 64
    .popsection
    entry VARIABLE, .Ltype_\name; .byte 9, 3; .quad \name
.Ltype_\name:
    .endm

    .section .debug_info
.Lunit:
    .long .Lend - .Lunit - 4; .short 5; .byte 1, 8; .long 0
    .byte UNIT, LANGUAGE; .quad main; .byte 4
.Lint:
    .byte BASE, 4, 5
    variable plain; entry ARRAY; .byte UP_TO, 2, UP_TO, 3, 0
    variable by_row; entry ORDERED; .byte 0, UP_TO, 2, UP_TO, 3, 0
    variable by_column; entry ORDERED; .byte 1, UP_TO, 2, UP_TO, 3, 0
    variable negative; entry ARRAY; .byte BETWEEN; .sleb128 -5, -2; .byte 0
    variable empty; entry ARRAY; .byte BETWEEN, 7, 2, 0
    variable computed; entry ARRAY; .byte COMPUTED, 1, 0x31, 3, 0
    variable spaced; entry SPACED; .byte 64, UP_TO, 3, 0
    variable dense; entry SPACED; .byte 32, UP_TO, 3, 0
    variable described; entry DESCRIBED; .byte 2, 0x97, 0x06, UP_TO, 3, 0
    variable choice; entry ENUMERATION
    variable frozen; entry IMMUTABLE
    variable record; .byte STRUCTURE, 12
    entry MEMBER; .string "second"; .byte 32, 0
    entry MEMBER, .Lnameless; .string ""; .byte 64, 0
    entry MEMBER; .string "shared"; .byte 0, 1
    .byte 0
.Lnameless:
    .byte STRUCTURE, 4
    entry MEMBER; .string "third"; .byte 0, 0
    .byte 0

.Linner:
    .byte ABSTRACT; .string "inner"
    .irp name, bounded, unbounded, stored
.L\name: entry PARAMETER
    .endr
    .byte 0
    .byte FUNCTION; .string "main"; .quad main; .byte 4
    entry INLINED, .Linner; .quad .Linlined; .byte 2, 1
    .irp name, bounded, unbounded, stored
    entry ARGUMENT, .L\name; .long .Llist_\name
    .endr
    .byte 0, 0, 0
.Lend:

    .section .debug_loclists
    .set PAIR, 4; .set DEFAULT, 5; .set IN_REGISTER, 0x50; .set FROM_RSP, 0x77
    .long .Llists_end - . - 4; .short 5; .byte 8, 0; .long 0
.Llist_bounded:
    .byte PAIR, 0, 2, 1, IN_REGISTER + 5, DEFAULT, 1, IN_REGISTER + 3, 0
.Llist_unbounded:
    .byte PAIR, 0, 1, 1, IN_REGISTER + 4, DEFAULT, 1, IN_REGISTER + 12, 0
.Llist_stored:
    .byte DEFAULT, 2, FROM_RSP, 0x78, 0
.Llists_end:

    .section .note.GNU-stack, "", @progbits
