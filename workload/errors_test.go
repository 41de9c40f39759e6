package workload_test

import (
	"errors"
	"fmt"

	"github.com/setpoint/setpoint/workload"
)

func ExampleFieldError() {
	_, err := workload.ParseCountOrPercent("-1")

	var bad *workload.FieldError
	if errors.As(err, &bad) {
		fmt.Println(bad.Field, errors.Is(err, workload.ErrInvalid))
	}
	fmt.Println(err)
	// Output:
	// count or percent true
	// count or percent: "-1" is not a whole number from 0 to 2147483647, such as 3 or 25%
}
