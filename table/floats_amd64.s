//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define VALUES SI
#define OUT    DI
#define SPANS  R8
#define WIDTH  R9
#define POINT  R12
#define DIGITS R14

#define SPLAT(name, word) \
	DATA  name<>+0(SB)/8, $word; \
	DATA  name<>+8(SB)/8, $word; \
	GLOBL name<>(SB), RODATA|NOPTR, $16

SPLAT(by10000, 109951163) // 2^40 / 10,000
SPLAT(times10000, 10000)
SPLAT(by100, 0x0000147b0000147b) // 2^19 / 100
SPLAT(times100, 0x0000006400000064)
SPLAT(by10, 0x199a199a199a199a) // 2^16 / 10
SPLAT(tensOut, 0x09ff09ff09ff09ff) // 10 * 256 - 1

// IF_TIE leaves the float to Go if a difference is too near 0 to trust its sign.
#define IF_TIE(difference) \
	ADDQ $const_doubt, difference;     \
	CMPQ difference, $(2*const_doubt); \
	JCS  stop

// No store's address depends on a value, so the work on several floats can overlap.
//
// func putFloatsAVX2(text []byte, at int, values []float64, spans []span, width *floatWidth, layouts *floatLayout) int
TEXT ·putFloatsAVX2(SB), NOSPLIT, $8-104
	MOVQ  text_base+0(FP), OUT
	ADDQ  at+24(FP), OUT
	MOVQ  values_base+32(FP), VALUES
	MOVQ  values_len+40(FP), AX
	LEAQ  (VALUES)(AX*8), AX
	MOVQ  AX, last-8(SP)
	MOVQ  spans_base+56(FP), SPANS
	MOVQ  width+80(FP), WIDTH
	MOVQ  $10000000000000000, R10
	VPXOR X7, X7, X7

next:
	CMPQ VALUES, last-8(SP)
	JEQ  stop

	// Take the float apart: R11 is c, and CX is q.
	MOVQ  (VALUES), BX
	RORXQ $52, BX, CX
	ANDL  $0x7ff, CX
	SUBQ  floatWidth_minBiased(WIDTH), CX
	CMPQ  CX, floatWidth_exponents(WIDTH)
	JCC   stop
	ADDQ  floatWidth_minQ(WIDTH), CX
	MOVQ  BX, R11
	SHLQ  $12, R11
	JEQ   stop
	INCQ  R11
	RORQ  $1, R11
	MOVQ  floatWidth_unusedBits(WIDTH), AX
	SHRXQ AX, R11, R11

	// This follows shortest. R13 is the fraction, R15 the reach, AX the tens and CX what is past them.
	IMUL3Q  $315653, CX, POINT
	SARQ    $20, POINT
	IMUL3Q  $-217707, POINT, AX
	SARQ    $16, AX
	LEAQ    1(AX)(CX*1), CX
	SHLXQ   CX, R11, DX
	IMUL3Q  $-16, POINT, R11
	LEAQ    ·powers(SB), AX
	MOVQ    (-16*const_minPower)(AX)(R11*1), R15
	MULXQ   (8-16*const_minPower)(AX)(R11*1), R11, R11
	MULXQ   R15, R13, DIGITS
	ADDQ    R11, R13
	ADCQ    $0, DIGITS
	MOVL    $5, AX
	SUBL    CX, AX
	SHRXQ   AX, R15, R15
	MOVQ    $0x199999999999999a, DX
	MULXQ   DIGITS, AX, AX
	IMUL3Q  $10, AX, AX
	MOVQ    DIGITS, CX
	SUBQ    AX, CX
	SHLQ    $60, CX
	MOVQ    R13, DX
	SHRQ    $4, DX
	ORQ     DX, CX
	BTCQ    $63, R13
	ADCQ    $0, DIGITS
	IF_TIE(R13)
	MOVQ    CX, DX
	SUBQ    R15, DX
	CMOVQCS AX, DIGITS
	IF_TIE(DX)
	ADDQ    $10, AX
	ADDQ    R15, CX
	MOVQ    $(10<<60), DX
	SUBQ    DX, CX
	CMOVQCC AX, DIGITS
	IF_TIE(CX)
	IMULQ   floatWidth_scale(WIDTH), DIGITS
	ADDQ    floatWidth_digits(WIDTH), POINT

widen:
	IMUL3Q  $10, DIGITS, AX
	CMPQ    DIGITS, R10
	CMOVQCS AX, DIGITS
	SBBQ    $0, POINT
	CMPQ    DIGITS, R10
	JCS     widen
	LEAQ    -const_minPoint(POINT), AX
	CMPQ    AX, $(const_maxPoint-const_minPoint)
	JHI     stop

	// The first digit goes to R13, and the other 16 to X0, by halving their groups.
	MOVQ      $0xabcc77118461cefd, DX
	MULXQ     DIGITS, AX, AX
	SHRQ      $26, AX
	IMUL3Q    $100000000, AX, CX
	SUBQ      CX, DIGITS
	IMUL3Q    $1441151881, AX, R13
	SHRQ      $57, R13
	IMUL3Q    $100000000, R13, CX
	SUBQ      CX, AX
	VMOVQ     AX, X0
	VPINSRQ   $1, DIGITS, X0, X0
	VPMULUDQ  by10000<>(SB), X0, X1
	VPSRLQ    $40, X1, X1
	VPMULUDQ  times10000<>(SB), X1, X2
	VPSUBQ    X2, X0, X0
	VPSLLQ    $32, X0, X0
	VPOR      X1, X0, X0
	VPMULHUW  by100<>(SB), X0, X1
	VPSRLW    $3, X1, X1
	VPMULLW   times100<>(SB), X1, X2
	VPSUBW    X2, X0, X0
	VPSLLD    $16, X0, X0
	VPOR      X1, X0, X0
	VPMULHUW  by10<>(SB), X0, X1
	VPMULLW   tensOut<>(SB), X1, X1
	VPSLLW    $8, X0, X0
	VPSUBW    X1, X0, X0
	VPCMPGTB  X7, X0, X1
	VPMOVMSKB X1, R11
	LEAL      1(R11)(R11*1), R11
	LZCNTL    R11, R11

	// Shuffle the digits into place, behind a sign that the span may leave out.
	VPSLLDQ     $1, X0, X1
	VPINSRB     $0, R13, X1, X1
	VINSERTI128 $1, X0, Y1, Y0
	IMUL3Q      $floatLayout__size, POINT, CX
	MOVQ        layouts+88(FP), AX
	LEAQ        (-const_minPoint*floatLayout__size)(AX)(CX*1), AX
	VPSHUFB     floatLayout_shuffle(AX), Y0, Y0
	VPOR        floatLayout_fill(AX), Y0, Y0
	MOVB        $'-', (OUT)
	VMOVDQU     Y0, 1(OUT)

	MOVL    $32, CX
	SUBQ    R11, CX
	INCQ    POINT
	CMPQ    CX, POINT
	CMOVQLT POINT, CX
	ADDQ    floatLayout_extra(AX), CX
	SHRQ    $63, BX
	ADDL    BX, CX
	LEAQ    1(OUT), AX
	SUBQ    text_base+0(FP), AX
	SUBL    BX, AX
	MOVL    AX, span_off(SPANS)
	MOVL    CX, span_len(SPANS)
	ADDQ    $const_floatRoom, OUT
	ADDQ    $8, VALUES
	ADDQ    $8, SPANS
	JMP     next

stop:
	VZEROUPPER
	SUBQ values_base+32(FP), VALUES
	SHRQ $3, VALUES
	MOVQ VALUES, ret+96(FP)
	RET
