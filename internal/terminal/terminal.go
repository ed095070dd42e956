// Package terminal keeps an agent's text from acting on a terminal.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Printable escapes what a terminal would act on or hide.
func Printable(text string) string { return escapeHidden(text, quote) }

func quote(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

// PrintableJSON does the same to compact JSON, whose meaning it keeps.
func PrintableJSON(text string) string {
	return escapeHidden(text, func(r rune) (escaped string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	})
}

func escapeHidden(text string, escape func(rune) string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(escape(r))
		}
	}
	return b.String()
}
