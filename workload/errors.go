package workload

import "errors"

// ErrInvalid matches, under [errors.Is], every error that setpoint returns for
// bad input.
var ErrInvalid = errors.New("invalid input")

// FieldError reports bad input and names the field that holds it.
type FieldError struct {
	// Field is a path in the spelling of a manifest, such as
	// "behavior.scaleUp.policies[0].value".
	Field string
	// Problem says what is wrong with the value, such as "must not be negative".
	Problem string
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Problem }

// Unwrap returns [ErrInvalid].
func (e *FieldError) Unwrap() error { return ErrInvalid }
