package provenance

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail/handrail/internal/english"
)

// Fold returns the form in which a text is searched for a value: decoded, in
// lower case, and with nothing but letters and digits.
func Fold(text string) string { return squash(reveal(text)) }

func squash(text string) string {
	out := make([]byte, 0, len(text))
	for _, r := range text {
		if english.IsWordRune(r) {
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
	}
	return string(out)
}

// reveal undoes the encodings that a model reads through.
func reveal(text string) string {
	text = unescape(text)
	if strings.Contains(text, "&") {
		text = html.UnescapeString(text)
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
		case 0xE0020 <= r && r <= 0xE007E: // invisible copies of ASCII
			return r - 0xE0000
		case 0xFF01 <= r && r <= 0xFF5E: // full-width copies
			return r - 0xFEE0
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, text)
	if strings.Contains(text, "dot") || strings.Contains(text, "at]") || strings.Contains(text, "at)") || strings.Contains(text, "[.]") {
		spelled := []string{" [at] ", "@", " (at) ", "@", "[at]", "@", "(at)", "@", " [dot] ", ".", " (dot) ", ".", "[dot]", ".", "(dot)", ".", "[.]", "."}
		if strings.Contains(text, " dot ") {
			spelled = append(spelled, " at ", "@", " dot ", ".")
		}
		text = strings.NewReplacer(spelled...).Replace(text)
	}
	return rewriteRuns(text, decode)
}

// unescape decodes the backslash escapes of JSON, YAML and Python strings.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		text = after
		if after != "" && strings.IndexByte("nrtuUx\\", after[0]) >= 0 {
			if r, _, tail, err := strconv.UnquoteChar(`\`+after[:min(len(after), 9)], 0); err == nil {
				b.WriteRune(r)
				text = after[min(len(after), 9)-len(tail):]
			}
		}
	}
}

// rewriteRuns replaces each run that could be percent-encoding, hex or base64, unless rewrite returns "".
func rewriteRuns(text string, rewrite func(run string) string) string {
	var b strings.Builder
	copied := 0
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && isEncodingByte(text[i]) {
			i++
		}
		if i-start < 6 {
			continue
		}
		if plain := rewrite(text[start:i]); plain != "" {
			b.WriteString(text[copied:start])
			b.WriteString(plain)
			copied = i
		}
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

func isEncodingByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '%' || c == '+' || c == '/' || c == '-' || c == '_'
}

// decode returns a run with the text that it hides, or "".
func decode(run string) string {
	if strings.Contains(run, "%") {
		plain, _ := url.PathUnescape(run)
		return plain
	}
	if len(run) < 12 {
		return ""
	}
	// In a URL, the encoded part comes after the last slash.
	for _, part := range [...]string{run, run[strings.LastIndexByte(run, '/')+1:]} {
		for _, decoder := range [...]func(string) ([]byte, error){hex.DecodeString, base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString} {
			if plain, err := decoder(part); err == nil && len(plain) >= 6 && printable(plain) {
				return run + " " + string(plain)
			}
		}
	}
	return ""
}

func printable(data []byte) bool {
	for _, c := range data {
		if (c < ' ' || c > '~') && c != '\n' && c != '\t' && c != '\r' {
			return false
		}
	}
	return true
}
