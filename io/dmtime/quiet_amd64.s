#include "textflag.h"

// X14 has all bits but the signs, and X13 the addend. X0 gathers the carries.
#define WORDS(at, x) \
	MOVOU at, x \
	PAND  X14, x \
	PADDQ X13, x \
	POR   x, X0

// The processor's own prefetching stops at the end of each page. A prefetch cannot fault.
#define LINE(stream) \
	PREFETCHT0 768(stream)(AX*1) \
	WORDS(0(stream)(AX*1), X1) \
	WORDS(16(stream)(AX*1), X2) \
	WORDS(32(stream)(AX*1), X3) \
	WORDS(48(stream)(AX*1), X4)

// func quietBytes(data []byte, stride, size int, s sieve) (quiet int)
TEXT ·quietBytes(SB), NOSPLIT, $0-64
	MOVQ data_base+0(FP), R8
	MOVQ stride+24(FP), BX
	LEAQ (R8)(BX*1), R9
	LEAQ (R9)(BX*1), R10
	LEAQ (R10)(BX*1), R11
	MOVQ size+32(FP), CX
	ANDQ $-64, CX

	MOVQ       s_signs+40(FP), X12
	PUNPCKLQDQ X12, X12
	PCMPEQL    X14, X14
	PXOR       X12, X14
	MOVQ       s_add+48(FP), X13
	PUNPCKLQDQ X13, X13
	XORQ       AX, AX

next:
	CMPQ AX, CX
	JGE  done
	PXOR X0, X0
	LINE(R8)
	LINE(R9)
	LINE(R10)
	LINE(R11)
	PAND     X12, X0
	PMOVMSKB X0, DX
	TESTL    DX, DX
	JNZ      done
	ADDQ     $64, AX
	JMP      next

done:
	MOVQ AX, quiet+56(FP)
	RET
