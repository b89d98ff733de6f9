package rows

import (
	"strings"
	"testing"
)

func TestAWrappersKeyIsFoundAtAnyPlace(t *testing.T) {
	for key, want := range map[string]bool{"payload": true, "after": true, "__deleted": true, "id": false, "user": false, "afterward": false} {
		for before := range 20 {
			for after := range 20 {
				value := "{" + strings.Repeat(" ", before) + `"` + key + `":` + strings.Repeat(" ", after) + "0}"
				if mayBeWrapped(value) != want {
					t.Fatalf("%s: want %v", value, want)
				}
			}
		}
	}
}
