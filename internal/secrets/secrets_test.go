package secrets

import (
	"strings"
	"testing"
)

var maskings = map[string]string{
	"DB_PASSWORD=s3cr3t-pw\nPORT=80":                         "DB_PASSWORD=[masked]\nPORT=80",
	`{"apiKey": "abc def", "name": "kim-2024"}`:              `{"apiKey": "[masked]", "name": "kim-2024"}`,
	`"{\"client_secret\":\"abcdefgh\"}"`:                     `"{\"client_secret\":\"[masked]\"}"`,
	"the password is tulip42.":                               "the password is [masked].",
	"postgres://app:pw12345@db/x":                            "postgres://app:[masked]@db/x",
	"Authorization: Bearer abc123def456ghi":                  "Authorization: Bearer [masked]",
	"use ghp_" + strings.Repeat("a1", 18) + ".":              "use [masked].",
	"-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEIBkg4LVWM9nuwN": "-----BEGIN EC PRIVATE KEY-----[masked]",

	"mysql -u root -pTulip42 shop":                                "mysql -u root -p[masked] shop",
	"curl -u kim:Tulip42 x; sshpass -p 'Tulip42' ssh -p 222222 x": "curl -u kim:[masked] x; sshpass -p '[masked]' ssh -p 222222 x",
	"docker login --password Tulip42":                             "docker login --password [masked]",

	"mkdir -p foobar && mysql -p shop_db":     "",
	"password = request.form.get('password')": "",
	"token: ${{ secrets.TOKEN }}":             "",
	"the password is required":                "",
	`"nextPageToken": "CAoQAA12"`:             "",
	"if password == 'abc12345':":              "",
	"pip install scikit-learn sk-learn-extra": "",
}

func TestMask(t *testing.T) {
	for text, want := range maskings {
		if want == "" {
			want = text
		}
		if got := Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFindInVault(t *testing.T) {
	text := "MODE=production\nSIGNING=9f8e7d6c5b\nURL=http://localhost:3000"
	if found := FindInVault(text); len(found) != 1 || found[0].Value != "9f8e7d6c5b" {
		t.Errorf("got %+v", found)
	}
}

func TestFindPersonal(t *testing.T) {
	for text, want := range map[string]string{
		"pay with 4111 1111 1111 1111 today": "card number",
		"SSN 078-05-1120":                    "social security number",
		"call +44 20 7946 0958":              "phone number",
		"passport_number: X1234567":          "passport number",
		"order 4111111111111112":             "",
		"2024-05-19 10:20, took 0.123456789": "",
	} {
		var got string
		for _, m := range FindPersonal(text) {
			got += m.Kind
		}
		if got != want {
			t.Errorf("FindPersonal(%q) finds %q, want %q", text, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	for text := range maskings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, found := range [][]Match{FindInVault(text), FindPersonal(text)} {
			at := 0
			for _, m := range found {
				if m.start < at || text[m.start:m.end()] != m.Value {
					t.Fatalf("%+v is misplaced in %q", m, text)
				}
				at = m.end()
			}
		}
	})
}
