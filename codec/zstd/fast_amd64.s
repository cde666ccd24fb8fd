//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The registers of readSequencesBMI2. A shift takes its count from the low bits of
// a register, so an entry serves as one with nothing masked off.
#define WORD_   AX  // 64 bits of the stream
#define LEFT    CX  // how many of them are unread
#define BIT     DX
#define TABLES  BX
#define STREAM  SI
#define OUT     DI
#define LIT     R8  // the three entries
#define OFF     R9
#define MATCH   R10
#define RECENT0 R11
#define RECENT1 R12
#define RECENT2 R13

// VALUE reads an entry's value into to.
#define VALUE(e, to) \
	SUBL  e, LEFT;         \
	SHRXQ LEFT, WORD_, to; \
	BZHIQ e, to, to;       \
	RORXQ $32, e, BP;      \
	ADDL  BP, to

// ADVANCE replaces an entry by the next one from the table at this offset.
#define ADVANCE(e, table) \
	RORXL $8, e, BP;        \
	SUBL  BP, LEFT;         \
	SHRXQ LEFT, WORD_, R15; \
	BZHIQ BP, R15, R15;     \
	SHRL  $16, e;           \
	ADDL  R15, e;           \
	MOVQ  table(TABLES)(e*8), e

// func readSequencesBMI2(r *sequenceReader, out []sequence) int
TEXT ·readSequencesBMI2(SB), NOSPLIT, $24-40
	MOVQ r+0(FP), AX
	MOVQ sequenceReader_padded(AX), STREAM
	ADDQ $(const_streamPad-7), STREAM
	MOVQ sequenceReader_bit(AX), BIT
	MOVQ sequenceReader_tables(AX), TABLES
	MOVQ sequenceReader_states+0(AX), LIT
	MOVQ sequenceReader_states+8(AX), OFF
	MOVQ sequenceReader_states+16(AX), MATCH
	MOVQ sequenceReader_recent+0(AX), RECENT0
	MOVQ sequenceReader_recent+8(AX), RECENT1
	MOVQ sequenceReader_recent+16(AX), RECENT2
	MOVQ out_base+8(FP), OUT
	MOVQ out_len+16(FP), CX
	LEAQ (CX)(CX*2), CX
	LEAQ (OUT)(CX*4), CX
	MOVQ CX, end-8(SP)
	MOVQ $0, literals-16(SP)
	MOVQ $0, matches-24(SP)

	PCALIGN $32

next:
	// Count all the bits of this sequence and of the next states.
	LEAL    (LIT)(OFF*1), CX
	ADDL    MATCH, CX
	MOVBLZX CH, AX
	MOVBLZX CL, R14
	ADDL    AX, R14
	CMPL    R14, $56
	JA      done
	CMPQ    R14, BIT
	JGT     done
	MOVQ    BIT, AX
	SHRQ    $3, AX
	MOVQ    (STREAM)(AX*1), WORD_
	MOVL    BIT, LEFT
	ANDL    $7, LEFT
	ADDL    $56, LEFT
	SUBQ    R14, BIT

	VALUE(OFF, R14)
	VALUE(MATCH, R15)
	MOVL R15, sequence_match(OUT)
	ADDQ R15, matches-24(SP)
	VALUE(LIT, R15)
	MOVL R15, sequence_literals(OUT)
	ADDQ R15, literals-16(SP)

	SUBQ $3, R14
	JLE  recent
	MOVQ RECENT1, RECENT2
	MOVQ RECENT0, RECENT1
	MOVQ R14, RECENT0

chosen:
	MOVL RECENT0, sequence_offset(OUT)
	ADVANCE(LIT, 0)
	ADVANCE(MATCH, 8192)
	ADVANCE(OFF, 4096)
	ADDQ $sequence__size, OUT
	CMPQ OUT, end-8(SP)
	JB   next

done:
	MOVQ  r+0(FP), AX
	MOVQ  BIT, sequenceReader_bit(AX)
	MOVQ  LIT, sequenceReader_states+0(AX)
	MOVQ  OFF, sequenceReader_states+8(AX)
	MOVQ  MATCH, sequenceReader_states+16(AX)
	MOVQ  RECENT0, sequenceReader_recent+0(AX)
	MOVQ  RECENT1, sequenceReader_recent+8(AX)
	MOVQ  RECENT2, sequenceReader_recent+16(AX)
	MOVQ  literals-16(SP), CX
	ADDQ  CX, sequenceReader_literals(AX)
	MOVQ  matches-24(SP), CX
	ADDQ  CX, sequenceReader_matches(AX)
	SUBQ  out_base+8(FP), OUT
	MOVQ  OUT, AX
	XORL  DX, DX
	MOVL  $sequence__size, CX
	DIVL  CX
	MOVQ  AX, ret+32(FP)
	RET

recent:
	// R14 becomes the choice less 3, so from -2 to 1.
	CMPL    R15, $1
	ADCQ    $0, R14
	LEAQ    -1(RECENT0), BP
	TESTQ   R14, R14
	CMOVQEQ RECENT2, BP
	CMOVQLT RECENT1, BP
	CMOVQGE RECENT1, RECENT2
	CMPQ    R14, $-2
	CMOVQNE RECENT0, RECENT1
	CMOVQNE BP, RECENT0
	JMP     chosen

// The registers of copySequences.
#define LITERALS AX // of this sequence
#define LENGTH   CX
#define DISTANCE DX
#define FROM     BX
#define SEQUENCE SI
#define POS      DI
#define END      R8
#define LITERAL  R9 // the next one
#define BASE     R10
#define LOWEST   R11
#define WRAP     R12
#define TO       R13

// func copySequences(c *copier, all []sequence) int
TEXT ·copySequences(SB), NOSPLIT, $0-40
	MOVQ c+0(FP), AX
	MOVQ copier_out(AX), BASE
	MOVQ copier_literals(AX), LITERAL
	ADDQ copier_used(AX), LITERAL
	MOVQ copier_pos(AX), POS
	MOVQ copier_lowest(AX), LOWEST
	MOVQ copier_wrap(AX), WRAP
	MOVQ all_base+8(FP), SEQUENCE
	MOVQ all_len+16(FP), END
	LEAQ (END)(END*2), END
	LEAQ (SEQUENCE)(END*4), END

	PCALIGN $32

next:
	MOVL sequence_literals(SEQUENCE), LITERALS
	MOVL sequence_match(SEQUENCE), LENGTH
	MOVL sequence_offset(SEQUENCE), DISTANCE
	LEAQ (POS)(LITERALS*1), TO
	MOVQ TO, FROM
	SUBQ DISTANCE, FROM
	CMPQ FROM, LOWEST
	JLT  done

	// The two ends of a match that crosses the wrap have different signs.
	LEAQ    (FROM)(LENGTH*1), R14
	XORQ    FROM, R14
	JS      done
	LEAQ    (FROM)(WRAP*1), R14
	TESTQ   FROM, FROM
	CMOVQLT R14, FROM

	MOVOU (LITERAL), X0
	MOVOU X0, (BASE)(POS*1)
	CMPL  LITERALS, $16
	JA    moreLiterals

match:
	CMPL  DISTANCE, $16
	JB    near
	MOVOU (BASE)(FROM*1), X0
	MOVOU X0, (BASE)(TO*1)
	MOVOU 16(BASE)(FROM*1), X0
	MOVOU X0, 16(BASE)(TO*1)
	CMPL  LENGTH, $32
	JA    moreMatch

copied:
	ADDQ LITERALS, LITERAL
	LEAQ (TO)(LENGTH*1), POS
	ADDQ $sequence__size, SEQUENCE
	CMPQ SEQUENCE, END
	JB   next

done:
	MOVQ c+0(FP), AX
	MOVQ POS, copier_pos(AX)
	SUBQ copier_literals(AX), LITERAL
	MOVQ LITERAL, copier_used(AX)
	SUBQ all_base+8(FP), SEQUENCE
	MOVQ SEQUENCE, AX
	XORL DX, DX
	MOVL $sequence__size, CX
	DIVL CX
	MOVQ AX, ret+32(FP)
	RET

moreLiterals:
	MOVL $16, R14
	LEAQ (BASE)(POS*1), R15

literalsLoop:
	MOVOU (LITERAL)(R14*1), X0
	MOVOU 16(LITERAL)(R14*1), X1
	MOVOU X0, (R15)(R14*1)
	MOVOU X1, 16(R15)(R14*1)
	ADDL  $32, R14
	CMPL  R14, LITERALS
	JB    literalsLoop
	JMP   match

moreMatch:
	MOVL $32, R14
	ADDQ BASE, FROM
	LEAQ (BASE)(TO*1), R15

matchLoop:
	MOVOU (FROM)(R14*1), X0
	MOVOU X0, (R15)(R14*1)
	MOVOU 16(FROM)(R14*1), X0
	MOVOU X0, 16(R15)(R14*1)
	MOVOU 32(FROM)(R14*1), X0
	MOVOU X0, 32(R15)(R14*1)
	MOVOU 48(FROM)(R14*1), X0
	MOVOU X0, 48(R15)(R14*1)
	ADDL  $64, R14
	CMPL  R14, LENGTH
	JB    matchLoop
	JMP   copied

near:
	// Each step copies 16 bytes, of which only as many as the distance are right.
	TESTL DISTANCE, DISTANCE
	JZ    done
	MOVL  DISTANCE, R14
	SHLL  $3, R14
	CMPL  LENGTH, R14
	JA    done
	MOVOU (BASE)(FROM*1), X0
	LEAQ  (BASE)(TO*1), R15
	XORL  R14, R14

nearLoop:
	MOVOU X0, (R15)(R14*1)
	ADDL  DISTANCE, R14
	CMPL  R14, LENGTH
	JB    nearLoop
	JMP   copied
