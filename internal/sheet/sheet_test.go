package sheet

import "testing"

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "@ada": "'@ada", "+1": "'+1", "-2+3": "'-2+3", "\t=1": "'\t'=1", "  =1": "'  =1", "'=1": "''=1",
		"ada": "ada", "": "", "'": "'", "'tis": "'tis", "-100123": "-100123", "a=b": "a=b",
		"semi;=2+2": "semi;'=2+2", "a; @b;c;-1": "a;' @b;c;'-1", `a;"=1`: `a;'"=1`, "a;'=1": "a;''=1", "a\n\n+1": "a\n\n'+1", "a;b;": "a;b;",
	} {
		if got := Escape(text); got != want || Unescape(got) != text {
			t.Errorf("%q became %q and then %q; want %q", text, got, Unescape(got), want)
		}
	}
}
