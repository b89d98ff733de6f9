package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Size is a number of bytes.
type Size int64

var sizeText = regexp.MustCompile(`^([0-9.]+) *(?:([kmgt])(i?))?b?$`)

// UnmarshalText reads sizes such as 512MiB, 2Gi and 1.5GB. Without the i, the units are powers of 1000.
func (s *Size) UnmarshalText(text []byte) error {
	if parts := sizeText.FindStringSubmatch(strings.ToLower(string(text))); parts != nil {
		base, power := 1000.0, strings.Index(" kmgt", parts[2])
		if parts[3] != "" {
			base = 1024
		}
		n, err := strconv.ParseFloat(parts[1], 64)
		n *= math.Pow(base, float64(power))
		if err == nil && n < 1<<62 {
			*s = Size(n)
			return nil
		}
	}
	return fmt.Errorf("%q is not a size such as 512MiB or 2GiB", text)
}

// String gives four digits of the largest binary unit that fits.
func (s Size) String() string {
	n, units := float64(s), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; n >= 1024 && len(units) > 1; n /= 1024 {
		units = units[1:]
	}
	return fmt.Sprintf("%.4g%s", n, units[0])
}
