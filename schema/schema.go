// Package schema holds the descriptions of Bellwether's records and API, so that the seeder can serve them.
package schema

import "embed"

// Files has openapi.yaml and the JSON Schemas, which refer to each other by their names.
//
//go:embed openapi.yaml *.json
var Files embed.FS
