//go:build !purego

#include "textflag.h"

// func prefetch(cells []byte, stride int, rows []uint16)
TEXT ·prefetch(SB), NOSPLIT, $0-56
	MOVQ  cells_base+0(FP), AX
	MOVQ  stride+24(FP), BX
	MOVQ  rows_base+32(FP), SI
	MOVQ  rows_len+40(FP), CX
	TESTQ CX, CX
	JZ    done

next:
	MOVWQZX    (SI), DX
	IMULQ      BX, DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $2, SI
	DECQ       CX
	JNZ        next

done:
	RET
