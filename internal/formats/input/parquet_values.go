package input

import (
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"bellwether/internal/formats/rows"
)

// text spells a value as a table would.
func (c *parquetColumn) text(v parquet.Value) string {
	if text, known := c.logicalText(v); known {
		return text
	}
	switch v.Kind() {
	case parquet.Int96: // Spark's timestamp: nanoseconds of a Julian day
		const unixEpochDay = 2_440_588
		t := v.Int96()
		return timeText(time.Unix((int64(t[2])-unixEpochDay)*86400, int64(t[1])<<32|int64(t[0])))
	case parquet.Float:
		return floatText(float64(v.Float()), 1<<24)
	case parquet.Double:
		return floatText(v.Double(), 1<<53)
	case parquet.ByteArray, parquet.FixedLenByteArray:
		if c.kind.LogicalType() == nil { // older writers do not declare text
			return rows.BytesText(v.ByteArray())
		}
	}
	return v.String()
}

func (c *parquetColumn) logicalText(v parquet.Value) (_ string, known bool) {
	if c.kind.LogicalType() == nil {
		return "", false
	}
	switch logical := c.kind.LogicalType().Value.(type) {
	case *format.TimestampType:
		unit := logical.Unit.Value.Duration()
		perSecond := int64(time.Second / unit)
		return timeText(time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*int64(unit))), true
	case *format.DateType:
		return timeText(time.Unix(int64(v.Int32())*86400, 0)), true
	case *format.UUIDType:
		return uuid.UUID(v.ByteArray()).String(), true
	case *format.DecimalType:
		return decimalText(v, int(logical.Scale)), true
	case *format.IntType:
		if v.Kind() == parquet.Int32 {
			return strconv.FormatUint(uint64(v.Uint32()), 10), !logical.IsSigned
		}
		return strconv.FormatUint(v.Uint64(), 10), !logical.IsSigned
	}
	return "", false
}

func timeText(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// floatText gives a number that is too large to be exact an exponent, so that as an id it is refused as rounded.
func floatText(f, exactBelow float64) string {
	switch {
	case math.IsNaN(f):
		return ""
	case math.Abs(f) >= exactBelow:
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// decimalText spells a number from a warehouse, where even integers are decimals.
func decimalText(v parquet.Value, scale int) string {
	const maxScale = 76
	var n *big.Int
	switch v.Kind() {
	case parquet.Int32:
		n = big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		n = big.NewInt(v.Int64())
	default:
		n = rows.TwosComplement(v.ByteArray())
	}
	scale = min(max(scale, 0), maxScale)
	return fractionText(new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)))
}

func fractionText(value *big.Rat) string {
	digits, _ := value.FloatPrec()
	return value.FloatString(digits)
}
