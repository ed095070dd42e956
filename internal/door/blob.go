package door

import (
	"encoding/base64"
	"unicode/utf8"
)

// BlobText returns the text that an MCP resource holds in base64, or "" if it holds none.
func BlobText(blob string) string {
	if data, err := base64.StdEncoding.DecodeString(blob); err == nil && utf8.Valid(data) {
		return string(data)
	}
	return ""
}
