package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"reflect"
)

const jsonIndent = "  "

// writeJSON writes an answer with indentation. One that maps a single key to a
// list goes out item by item: whole, the text for 150,000 pods would take as
// much memory as the pods.
func writeJSON(out *bufio.Writer, answer any) error {
	key, items, ok := soleList(reflect.ValueOf(answer))
	if !ok {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", jsonIndent)
		return encoder.Encode(answer)
	}
	separator := fmt.Sprintf("{\n%s%q: [", jsonIndent, key)
	for i := range items.Len() {
		text, err := json.MarshalIndent(items.Index(i).Addr().Interface(), jsonIndent+jsonIndent, jsonIndent)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n%s%s", separator, jsonIndent+jsonIndent, text)
		separator = ","
	}
	fmt.Fprintf(out, "\n%s]\n}\n", jsonIndent)
	return nil
}

func soleList(answer reflect.Value) (key string, items reflect.Value, ok bool) {
	if answer.Kind() != reflect.Map || answer.Len() != 1 {
		return "", items, false
	}
	name := answer.MapKeys()[0]
	items = answer.MapIndex(name)
	return name.String(), items, items.Kind() == reflect.Slice && items.Len() > 0
}
