package main

func Example() {
	main()
	// Output:
	// legacy,  99 starting: create 16, trim  0
	// legacy, 115 starting: create  0, trim 16
	// legacy,  99 starting: create 16, trim  0
	// legacy, 115 starting: create  0, trim 16
	// steady,  99 starting: create  0, trim  0
	// steady,  99 starting: create  0, trim  0
	// steady,  99 starting: create  0, trim  0
	// steady,  99 starting: create  0, trim  0
}
