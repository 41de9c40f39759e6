package workload

import "encoding/json"

// Optional is a value that may be absent. Its zero value is absent, which in a
// configuration means "use the default"; Some(0) is an explicit zero. In JSON,
// absent is null, or left out under the omitzero option.
type Optional[T any] struct {
	value T
	set   bool
}

// Some returns an Optional that holds value.
func Some[T any](value T) Optional[T] { return Optional[T]{value: value, set: true} }

// Get returns the value and whether there is one.
func (o Optional[T]) Get() (T, bool) { return o.value, o.set }

// IsSet reports whether there is a value.
func (o Optional[T]) IsSet() bool { return o.set }

// Or returns the value, or fallback if there is none.
func (o Optional[T]) Or(fallback T) T {
	if o.set {
		return o.value
	}
	return fallback
}

// MarshalJSON implements [json.Marshaler].
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	if !o.set {
		return []byte("null"), nil
	}
	return json.Marshal(o.value)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	var value *T
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	*o = Optional[T]{}
	if value != nil {
		*o = Some(*value)
	}
	return nil
}
