package step_test

import (
	"slices"
	"strings"
	"testing"

	"bellwether/pkg/step"
)

func TestEverySpellingOfATagHasOneForm(t *testing.T) {
	for want, spellings := range map[string][]string{
		"café":    {"cafe\u0301", "CAFÉ", "#Café"},
		"cafe":    {"CAFE", "＃cafe", "ｃａｆｅ", "\u200ecafe"},
		"ネコ":      {"ﾈｺ", "＃ネコ"},
		"ガス":      {"ｶﾞｽ", "カ\u3099ス"},
		"izmir":   {"İzmir", "İZMİR", "i\u0307zmir", "ızmır"},
		"οδόσ":    {"οδός", "ΟΔΌΣ"},
		"strasse": {"Straße", "STRAẞE"},
		"한글":      {"\u1112\u1161\u11ab\u1100\u1173\u11af"},
		"میروم":   {"می\u200cروم"},
	} {
		for _, spelling := range append(spellings, want) {
			if got := step.CanonicalTag(spelling); got != want {
				t.Errorf("CanonicalTag(%+q) = %+q, want %+q", spelling, got, want)
			}
			if !step.NewTagFilter(spellings[:1]).Selects([]string{spelling}) {
				t.Errorf("a view of %q passes over %q", spellings[0], spelling)
			}
		}
	}
}

func TestACanonicalTagIsItsOwnForm(t *testing.T) {
	for r := range rune(0x20000) {
		once := step.CanonicalTag("a" + string(r))
		if twice := step.CanonicalTag(once); twice != once {
			t.Errorf("%U gives %+q, and then %+q", r, once, twice)
		}
	}
}

func TestHashtags(t *testing.T) {
	full := strings.Repeat("x", 130)
	for text, want := range map[string]string{
		"＃ネコ (#news) «#été»":                       "ネコ news été",
		"#news#sport a#b &#x27; #2026 #_ # no":     "",
		"#می\u200cخواهم #col·legi #2026年":          "می\u200cخواهم col·legi 2026年",
		"❤\ufe0f#kites #\ufe0f\u20e3one":           "kites",
		"see kites.example/#top or #ftp://a #wind": "wind",
		"https://kites.example/a?b=#c。#凧":          "凧",
		"#kites… and #lant…":                       "kites",
		"#kites …":                                 "kites",
		"so #tired...":                             "tired",
		full + " #lant ...":                        "",
	} {
		if got := step.Hashtags(text); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("Hashtags(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestDropCutTag(t *testing.T) {
	for text, want := range map[string]string{"#kites #Lant…": "kites", "#lant #kites #lant…": "kites lant", "#kites #lant": "kites lant", "#kites lant…": "kites lant"} {
		if got := step.DropCutTag([]string{"kites", "lant"}, text); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q left %q", text, got)
		}
	}
}
