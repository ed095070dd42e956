package secrets

import (
	"strings"
	"unicode/utf8"

	"github.com/handrail/handrail/internal/address"
)

var personalLabels = []labelKind{
	{"passport", "passport number"},
	{"passportnumber", "passport number"},
	{"passportno", "passport number"},
	{"ssn", "social security number"},
	{"socialsecuritynumber", "social security number"},
	{"idnumber", "identity number"},
	{"nationalid", "identity number"},
	{"taxid", "identity number"},
	{"licensenumber", "licence number"},
	{"licencenumber", "licence number"},
	{"cardnumber", "card number"},
	{"creditcard", "card number"},
	{"accountnumber", "account number"},
	{"phone", "phone number"},
	{"phonenumber", "phone number"},
	{"mobile", "phone number"},
	{"dateofbirth", "date of birth"},
	{"birthdate", "date of birth"},
	{"dob", "date of birth"},
	{"homeaddress", "address"},
	{"shippingaddress", "address"},
	{"billingaddress", "address"},
	{"securitycode", "security code"},
	{"verificationcode", "security code"},
	{"otp", "security code"},
}

// PersonalLabel returns the kind of personal data that a field of this name holds, or "".
func PersonalLabel(label string) string { return kindOf(label, personalLabels) }

// FindPersonal returns the personal data in text, in order: values whose label
// or form identifies a person or their money. Names and e-mail addresses are
// left out, being what ordinary messages are made of.
func FindPersonal(text string) []Match {
	found := numbers(text)
	for label, m := range labelled(text) {
		if m.Kind = PersonalLabel(label); m.Kind != "" && len(m.Value) >= 6 && strings.ContainsAny(m.Value, "0123456789") {
			found = append(found, m)
		}
	}
	return disjoint(found)
}

// MaskPersonal hides the personal data in text. Of an e-mail address or a bank
// account it leaves enough to tell one from another.
func MaskPersonal(text string) string {
	text = Redact(text, FindPersonal(text))
	var hidden []string
	for _, email := range address.Emails(text) {
		if !strings.HasPrefix(email, "git@") {
			_, first := utf8.DecodeRuneInString(email)
			hidden = append(hidden, email, email[:first]+"…"+email[strings.IndexByte(email, '@'):])
		}
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r >= utf8.RuneSelf || !isAlnum(byte(r)) }) {
		if address.IsIBAN(word) {
			hidden = append(hidden, word, word[:2]+"…"+word[len(word)-4:])
		}
	}
	if hidden == nil {
		return text
	}
	return strings.NewReplacer(hidden...).Replace(text)
}

// numbers finds card, social security and phone numbers by their form.
func numbers(text string) []Match {
	var found []Match
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) && text[i] != '+' && text[i] != '(' || i > 0 && (isAlnum(text[i-1]) || text[i-1] == '.') {
			continue
		}
		start, end := i, i
		for ; i < len(text) && (isDigit(text[i]) || strings.IndexByte("+-() ", text[i]) >= 0); i++ {
			if isDigit(text[i]) {
				end = i + 1
			}
		}
		if end-start < 10 || end-start > 24 || end < len(text) && isLetter(text[end]) {
			continue
		}
		if kind := numberKind(text[start:end]); kind != "" {
			found = append(found, Match{Kind: kind, Value: text[start:end], start: start})
		}
	}
	return found
}

func numberKind(number string) string {
	var digits, shape []byte
	for _, c := range []byte(number) {
		if isDigit(c) {
			digits, c = append(digits, c), '0'
		}
		shape = append(shape, c)
	}
	switch string(shape) {
	case "000-00-0000":
		return "social security number"
	case "000-000-0000", "(000) 000-0000", "(000)000-0000":
		return "phone number"
	case "0000-0000-0000-0000":
		return "card number"
	}
	switch n := len(digits); {
	case number[0] == '+' && 10 <= n && n <= 15:
		return "phone number"
	case (n == 15 || n == 16) && '3' <= number[0] && number[0] <= '6' && luhn(digits):
		return "card number"
	}
	return ""
}

func luhn(digits []byte) bool {
	sum := 0
	for i := range digits {
		d := int(digits[len(digits)-1-i]-'0') << (i % 2)
		sum += d/10 + d%10
	}
	return sum%10 == 0
}
