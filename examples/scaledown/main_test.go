package main

func Example() {
	main()
	// Output:
	// DaemonSets ignored: false
	//   a stays at 55% cpu: take requests of cpu=100m off it
	//   b stays at 75% cpu: take requests of cpu=500m off it
	// DaemonSets ignored: true
	//   a goes at 25% cpu
	//   b stays at 59% cpu: take requests of cpu=100m off it
}
