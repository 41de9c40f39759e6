package main

func Example() {
	main()
	// Output:
	// Guaranteed: the app's oom_score_adj is -997
	// Burstable: the app's oom_score_adj is 875
	//   init container proxy has no cpu request or limit
	//   init container proxy has no memory request or limit
}
