package main

func Example() {
	main()
	// Output:
	// 4 -> 6 (AboveTarget): cpu is 77% against a target of 60%, and asks for 6
	// stays at 6 (WithinTolerance): cpu is 58% against a target of 60%, within tolerance
	//   it would go up at 67%
	// stays at 6 (ScaleDownStabilized): cpu is 20% against a target of 60%, and asks for 2; the scale-down window holds it at 6; the next move comes after 2026-12-01T09:05:15Z
}
