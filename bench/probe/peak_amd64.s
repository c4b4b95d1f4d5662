#include "textflag.h"

#define THREE(x, a, b, c) \
	VFMADD231PS x, x, a \
	VFMADD231PS x, x, b \
	VFMADD231PS x, x, c

TEXT ·multiplyAdd256(SB), NOSPLIT, $0-8
	MOVQ turns+0(FP), CX
	VZEROALL

turn:
	THREE(Y12, Y0, Y1, Y2)
	THREE(Y12, Y3, Y4, Y5)
	THREE(Y12, Y6, Y7, Y8)
	THREE(Y12, Y9, Y10, Y11)
	DECQ CX
	JG   turn
	VZEROUPPER
	RET

TEXT ·multiplyAdd512(SB), NOSPLIT, $0-8
	MOVQ turns+0(FP), CX
	VZEROALL

turn:
	THREE(Z12, Z0, Z1, Z2)
	THREE(Z12, Z3, Z4, Z5)
	THREE(Z12, Z6, Z7, Z8)
	THREE(Z12, Z9, Z10, Z11)
	DECQ CX
	JG   turn
	VZEROUPPER
	RET
