//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define WIDTH AX
#define CODE  BX
#define T0    CX
#define T1    DX
#define IN    SI
#define OUT   DI
#define D     R8
#define STATE R9
#define NODE  R10
#define BASE  R11 // the probabilities in use
#define PROB  R12
#define NEXT0 R13 // those of a node's two children
#define NEXT1 R14
#define VALUE R15
#define EXTRA BP

#define RECENT(i) (Decoder_recent+8*i)(D)

#define WIDEN \
	CMPL WIDTH, $const_minWidth; \
	JCC  5(PC);                  \
	SHLL $8, CODE;               \
	SHLL $8, WIDTH;              \
	MOVB (IN), CODE;             \
	INCQ IN

// IF_ONE reads the bit that has its probability at addr, and jumps if it is 1. There, ONE finishes it.
#define IF_ONE(addr, label) \
	MOVWLZX addr, PROB;              \
	MOVL    WIDTH, T0;               \
	SHRL    $const_probBits, T0;     \
	IMULL   PROB, T0;                \
	CMPL    CODE, T0;                \
	JCC     label;                   \
	MOVL    T0, WIDTH;               \
	MOVL    $const_certain, T0;      \
	SUBL    PROB, T0;                \
	SHRL    $const_adaptBits, T0;    \
	ADDL    T0, PROB;                \
	MOVW    PROB, addr;              \
	WIDEN

#define ONE(addr) \
	SUBL T0, WIDTH;            \
	SUBL T0, CODE;             \
	MOVL PROB, T0;             \
	SHRL $const_adaptBits, T0; \
	SUBL T0, PROB;             \
	MOVW PROB, addr;           \
	WIDEN

// The bits of a number are hard to predict, so they are read with no branch.
// SPLIT reads one by PROB, and sets the carry if it is 0.
#define SPLIT \
	MOVL    WIDTH, T0;              \
	SHRL    $const_probBits, WIDTH; \
	IMULL   PROB, WIDTH;            \
	SUBL    WIDTH, T0;              \
	MOVL    CODE, T1;               \
	SUBL    WIDTH, CODE;            \
	CMOVLCC T0, WIDTH;              \
	CMOVLCS T1, CODE

// ADAPT takes T0 as all ones after a 0. Either way PROB moves a 32nd of the way to
// its goal, and the 31 makes that round as it does in rangeDecoder.bit.
#define ADAPT(addr) \
	ANDL $(31-const_certain), T0; \
	ADDL PROB, T0;                \
	SARL $const_adaptBits, T0;    \
	SUBL T0, PROB;                \
	MOVW PROB, addr

#define ROOT \
	MOVL    $1, NODE; \
	MOVWLZX 2(BASE), PROB

// STEP goes down a tree. It loads both children's probabilities before it knows the bit.
#define STEP \
	MOVWLZX (BASE)(NODE*4), NEXT0;  \
	MOVWLZX 2(BASE)(NODE*4), NEXT1; \
	SPLIT;                          \
	CMOVLCC NEXT1, NEXT0;           \
	SBBL    T0, T0;                 \
	LEAL    1(T0)(NODE*2), T1;      \
	ADAPT((BASE)(NODE*2));          \
	MOVL    T1, NODE;               \
	MOVL    NEXT0, PROB;            \
	WIDEN

#define STEP3 STEP; STEP; STEP

// REVERSE_STEP adds EXTRA to VALUE if the bit is 1, and doubles it.
#define REVERSE_STEP \
	STEP;             \
	MOVL  NODE, T0;   \
	ANDL  $1, T0;     \
	IMULL EXTRA, T0;  \
	ADDQ  T0, VALUE;  \
	ADDL  EXTRA, EXTRA

// EXPECTED_STEP reads a literal's bit after a match. VALUE has the expected byte,
// which moves up through bit 8. EXTRA is 256 while the bits agree, and then 0.
#define EXPECTED_STEP \
	ADDL    VALUE, VALUE;          \
	MOVL    EXTRA, NEXT0;          \
	ANDL    VALUE, EXTRA;          \
	LEAL    (NODE)(NEXT0*1), NEXT1; \
	ADDL    EXTRA, NEXT1;          \
	XORL    EXTRA, NEXT0;          \
	MOVWLZX (BASE)(NEXT1*2), PROB; \
	SPLIT;                         \
	CMOVLCS NEXT0, EXTRA;          \
	SBBL    T0, T0;                \
	LEAL    1(T0)(NODE*2), NODE;   \
	ADAPT((BASE)(NEXT1*2));        \
	WIDEN

#define SET_STATE(ifAfterLiteral, ifAfterMatch) \
	CMPL    STATE, $const_afterMatch; \
	MOVL    $ifAfterLiteral, STATE;   \
	MOVL    $ifAfterMatch, T0;        \
	CMOVLCC T0, STATE

// SOURCE turns the distance in T1 into an offset in the ring's buffer. T0 is OUT's.
#define SOURCE \
	SUBQ    T1, T0;                 \
	MOVQ    Decoder_wrap(D), NEXT0; \
	LEAQ    (T0)(NEXT0*1), NEXT1;   \
	CMOVQGE T0, NEXT1

// func decodeSymbols(d *Decoder)
TEXT ·decodeSymbols(SB), NOSPLIT, $32-8
	MOVQ  d+0(FP), D
	MOVQ  Decoder_pos(D), OUT
	TESTQ OUT, OUT
	JEQ   return
	MOVQ  Decoder_out(D), T0
	ADDQ  T0, OUT
	MOVQ  T0, T1
	ADDQ  Decoder_end(D), T0
	MOVQ  T0, outEnd-8(SP)
	ADDQ  Decoder_origin(D), T1
	MOVQ  T1, origin-16(SP)
	MOVQ  (Decoder_rangeDecoder+rangeDecoder_in)(D), IN
	MOVQ  (Decoder_rangeDecoder+rangeDecoder_in+8)(D), T0
	LEAQ  -const_maxSymbolSize(IN)(T0*1), T0
	MOVQ  T0, inEnd-24(SP)
	ADDQ  (Decoder_rangeDecoder+rangeDecoder_used)(D), IN
	MOVL  (Decoder_rangeDecoder+rangeDecoder_width)(D), WIDTH
	MOVL  (Decoder_rangeDecoder+rangeDecoder_code)(D), CODE
	MOVQ  Decoder_state(D), STATE

symbol:
	CMPQ OUT, outEnd-8(SP)
	JGE  stop
	CMPQ IN, inEnd-24(SP)
	JGT  stop
	MOVQ Decoder_probs(D), BASE
	MOVQ OUT, VALUE
	SUBQ origin-16(SP), VALUE
	MOVL VALUE, EXTRA
	ANDL Decoder_positionMask(D), EXTRA
	MOVL STATE, NODE
	SHLL $4, NODE
	ADDL EXTRA, NODE
	IF_ONE((2*const_isMatch)(BASE)(NODE*2), match)

	ANDL    Decoder_literalMask(D), VALUE
	SHLL    $8, VALUE
	MOVB    -1(OUT), VALUE
	MOVL    Decoder_literalBits(D), T0
	SHLL    T0, VALUE
	SHRL    $8, VALUE
	IMUL3L  $(2*const_literalProbs), VALUE, VALUE
	LEAQ    (2*const_literals)(BASE)(VALUE*1), BASE
	LEAQ    ·stateAfterLiteral(SB), T0
	CMPL    STATE, $const_afterMatch
	MOVBLZX (T0)(STATE*1), STATE
	JCC     expected
	ROOT
	STEP3
	STEP3
	STEP
	STEP
	MOVB    NODE, (OUT)
	INCQ    OUT
	JMP     symbol

expected:
	MOVQ    OUT, T0
	SUBQ    Decoder_out(D), T0
	MOVQ    RECENT(0), T1
	SOURCE
	ADDQ    Decoder_out(D), NEXT1
	MOVBLZX (NEXT1), VALUE
	MOVL    $256, EXTRA
	MOVL    $1, NODE
	EXPECTED_STEP
	EXPECTED_STEP
	EXPECTED_STEP
	EXPECTED_STEP
	EXPECTED_STEP
	EXPECTED_STEP
	EXPECTED_STEP
	EXPECTED_STEP
	MOVB    NODE, (OUT)
	INCQ    OUT
	JMP     symbol

match:
	ONE((2*const_isMatch)(BASE)(NODE*2))
	IF_ONE((2*const_isRepeat)(BASE)(STATE*2), repeat)
	SET_STATE(7, 10)
	ADDQ $(2*const_matchLength), BASE

length:
	IF_ONE((2*const_isNotShort)(BASE), notShort)
	SHLL $4, EXTRA
	LEAQ (2*const_shortLength)(BASE)(EXTRA*1), BASE
	MOVQ $(const_minMatch-8), VALUE

threeBits:
	ROOT
	STEP3

lengthDone:
	ADDQ NODE, VALUE
	MOVQ VALUE, Decoder_pending(D)

	// Only a match with a new distance leaves the state 7 or 10.
	MOVL $(1<<7|1<<10), T0
	BTL  STATE, T0
	JCC  copy

	MOVL    $(const_minMatch+3), T0
	CMPL    VALUE, T0
	CMOVLHI T0, VALUE
	SHLL    $7, VALUE
	MOVQ    Decoder_probs(D), BASE
	LEAQ    (2*const_slots-128*const_minMatch)(BASE)(VALUE*1), BASE
	ROOT
	STEP3
	STEP3
	SUBL    $64, NODE
	MOVL    NODE, VALUE
	CMPL    NODE, $4
	JCS     distanceDone
	ANDL    $1, VALUE
	ORL     $2, VALUE
	MOVL    NODE, T0
	SHRL    $1, T0
	DECL    T0
	MOVQ    Decoder_probs(D), BASE
	MOVL    $1, EXTRA
	CMPL    NODE, $const_firstEvenSlot
	JCS     lowBits
	LEAL    -const_alignBits(T0), NODE

evenBit:
	SHRL    $1, WIDTH
	MOVL    CODE, T1
	SUBL    WIDTH, CODE
	CMOVLCS T1, CODE
	CMC
	ADCL    VALUE, VALUE
	WIDEN
	DECL    NODE
	JNE     evenBit
	SHLQ    $const_alignBits, VALUE
	ADDQ    $(2*const_align), BASE
	ROOT
	REVERSE_STEP
	REVERSE_STEP
	REVERSE_STEP
	REVERSE_STEP

distanceDone:
	INCQ VALUE
	MOVQ RECENT(2), T0
	MOVQ T0, RECENT(3)
	MOVQ RECENT(1), T0
	MOVQ T0, RECENT(2)
	MOVQ RECENT(0), T0
	MOVQ T0, RECENT(1)
	MOVQ VALUE, RECENT(0)

copy:
	MOVQ Decoder_pending(D), VALUE
	LEAQ (OUT)(VALUE*1), EXTRA
	CMPQ EXTRA, outEnd-8(SP)
	JGT  stop
	MOVQ RECENT(0), T1
	CMPQ T1, Decoder_reach(D)
	JGT  stop
	MOVQ OUT, T0
	SUBQ Decoder_out(D), T0
	SOURCE
	CMPQ T0, Decoder_easy(D)
	JLT  stop

	// As an unsigned number, the offset is this high only just before the wrap.
	ADDQ VALUE, T0
	JCS  stop
	ADDQ Decoder_out(D), NEXT1
	MOVQ $0, Decoder_pending(D)
	CMPQ T1, $16
	JCS  copyByte

copyVectors:
	MOVOU (NEXT1), X0
	MOVOU X0, (OUT)
	MOVOU 16(NEXT1), X0
	MOVOU X0, 16(OUT)
	ADDQ  $32, NEXT1
	ADDQ  $32, OUT
	CMPQ  OUT, EXTRA
	JLT   copyVectors
	MOVQ  EXTRA, OUT
	JMP   symbol

copyByte:
	MOVBLZX (NEXT1), T0
	MOVB    T0, (OUT)
	INCQ    NEXT1
	INCQ    OUT
	CMPQ    OUT, EXTRA
	JLT     copyByte
	JMP     symbol

lowBits:
	SHLL T0, VALUE
	MOVL T0, bitsLeft-32(SP)
	SHLL $6, NODE
	LEAQ (2*const_lowBits)(BASE)(NODE*1), BASE
	ROOT

lowBit:
	REVERSE_STEP
	DECL bitsLeft-32(SP)
	JNE  lowBit
	JMP  distanceDone

notShort:
	ONE((2*const_isNotShort)(BASE))
	IF_ONE((2*const_isLong)(BASE), long)
	SHLL $4, EXTRA
	LEAQ (2*const_midLength)(BASE)(EXTRA*1), BASE
	MOVQ $const_minMatch, VALUE
	JMP  threeBits

long:
	ONE((2*const_isLong)(BASE))
	ADDQ $(2*const_longLength), BASE
	MOVQ $(const_minMatch+16-256), VALUE
	ROOT
	STEP3
	STEP3
	STEP
	STEP
	JMP  lengthDone

repeat:
	ONE((2*const_isRepeat)(BASE)(STATE*2))
	IF_ONE((2*const_isNotRecent0)(BASE)(STATE*2), notRecent0)
	IF_ONE((2*const_isNotOneByte)(BASE)(NODE*2), notOneByte)
	SET_STATE(9, 11)
	MOVQ $1, Decoder_pending(D)
	JMP  copy

notOneByte:
	ONE((2*const_isNotOneByte)(BASE)(NODE*2))
	JMP repeatLength

notRecent0:
	ONE((2*const_isNotRecent0)(BASE)(STATE*2))
	MOVQ RECENT(1), VALUE
	IF_ONE((2*const_isNotRecent1)(BASE)(STATE*2), notRecent1)

promote:
	MOVQ RECENT(0), T0
	MOVQ T0, RECENT(1)
	MOVQ VALUE, RECENT(0)

repeatLength:
	SET_STATE(8, 11)
	ADDQ $(2*const_repeatLength), BASE
	JMP  length

notRecent1:
	ONE((2*const_isNotRecent1)(BASE)(STATE*2))
	MOVQ VALUE, NEXT0
	MOVQ RECENT(2), VALUE
	MOVQ NEXT0, RECENT(2)
	IF_ONE((2*const_isNotRecent2)(BASE)(STATE*2), notRecent2)
	JMP  promote

notRecent2:
	ONE((2*const_isNotRecent2)(BASE)(STATE*2))
	MOVQ VALUE, NEXT0
	MOVQ RECENT(3), VALUE
	MOVQ NEXT0, RECENT(3)
	JMP  promote

stop:
	SUBQ Decoder_out(D), OUT
	MOVQ OUT, Decoder_pos(D)
	SUBQ (Decoder_rangeDecoder+rangeDecoder_in)(D), IN
	MOVQ IN, (Decoder_rangeDecoder+rangeDecoder_used)(D)
	MOVL WIDTH, (Decoder_rangeDecoder+rangeDecoder_width)(D)
	MOVL CODE, (Decoder_rangeDecoder+rangeDecoder_code)(D)
	MOVQ STATE, Decoder_state(D)

return:
	RET
