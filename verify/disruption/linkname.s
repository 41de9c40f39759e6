// An assembly file lets upstream_test.go declare functions without a body.
