package locate

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/wordlist"
)

const (
	// secretFolders hold little but secrets.
	secretFolders list = `.ssh .gnupg .aws .azure .kube .password-store .config/gcloud .config/op .config/sops .oci library/keychains
		.local/share/keyrings etc/ssl/private run/secrets .mozilla/firefox firefox/profiles microsoft/credentials handrail/tokens`
	// publicFiles are the exceptions in those folders.
	publicFiles list = `known_hosts known_hosts.old authorized_keys authorized_keys2 .ssh/config .ssh/rc .aws/config .azure/config
		allowed_signers pubring.kbx pubring.gpg gpg.conf gpg-agent.conf ca.crt namespace`
	secretFiles list = `.netrc _netrc .pgpass .my.cnf .pypirc .git-credentials .htpasswd .vault-token .s3cfg .boto .dockercfg .dev.vars
		.docker/config.json containers/auth.json gh/hosts.yml glab-cli/config.yml rclone/rclone.conf doctl/config.yaml git/credentials
		.cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties composer/auth.json
		.composer/auth.json huggingface/token .huggingface/token .codex/auth.json .claude.json .claude/.credentials.json .gemini/oauth_creds.json
		credentials.tfrc.json terraform.tfstate terraform.tfstate.backup kubeconfig kubernetes/admin.conf wallet.dat
		etc/shadow etc/shadow- etc/gshadow etc/gshadow- etc/master.passwd security/opasswd system32/config/sam
		logins.json key4.db cookies.sqlite default/cookies network/cookies cookies.binarycookies
		handrail/token handrail/keys.json .bash_history .zsh_history .mysql_history .psql_history`
	keyExtensions list = `.p12 .pfx .jks .keystore .ppk .kdbx .keytab .keychain .keychain-db .p8`
	// A file that holds settings is secret when one of secretStems is its whole name.
	secretStems       list = `secret secrets .secret .secrets credentials .credentials service-account service_account serviceaccount serviceaccountkey`
	settingExtensions list = `.json .yaml .yml .toml .ini .txt .csv .properties .conf`
	templateWords     list = `example examples sample template tmpl tpl dist default defaults schema`
	publicWords       list = `pub public cert certs certificate cacert ca chain fullchain bundle crt csr dhparam`
	sourceExtensions  list = `.go .py .js .mjs .cjs .ts .tsx .jsx .rb .rs .java .kt .c .h .cpp .cs .php .md .rst .html .pub .j2`
	fixtureFolders    list = `test tests testdata testing fixtures __fixtures__ __tests__ spec examples`
)

// secret reports whether a file's content is secret.
func (l *locator) secret(name string) bool {
	if slices.ContainsFunc(l.Secrets, func(glob string) bool { return l.matchesSecret(glob, name) }) {
		return true
	}
	canon := Canonical(name)
	if !l.secretName(name, canon) || passes(canon, packageFolders) {
		return false
	}
	if inner := l.inProject(name); passes(inner, fixtureFolders) || hasWord(inner, "test testing") {
		r := l.repo(name)
		return l.exists(name) && (r == nil || !r.indexed(name))
	}
	return true
}

func (l *locator) matchesSecret(glob, name string) bool {
	if rest, ok := strings.CutPrefix(glob, "~/"); ok {
		glob = path.Join(l.home(), rest)
	} else if !path.IsAbs(glob) && !hasDrive(glob) {
		glob = "**/" + glob
	}
	return doublestar.MatchUnvalidated(path.Join(glob, "**"), name)
}

// secretName judges a file by its name and place. Where the name leaves doubt, the content decides.
func (l *locator) secretName(name, canon string) bool {
	canon = strings.TrimRight(canon, "*") // a pattern such as .env* is aimed at .env
	base, ext := path.Base(canon), path.Ext(canon)
	switch {
	case wordlist.Has(sourceExtensions, ext), endsIn(canon, publicFiles):
		return false
	case endsIn(canon, secretFiles), passes(path.Dir(canon), secretFolders), strings.HasSuffix(canon, "/login data"):
		return true
	case strings.HasPrefix(canon, "/proc/"):
		return base == "environ" || base == "mem"
	case hasWord(base, templateWords):
		return false
	case ext == ".env", strings.HasPrefix(base, ".env.") || strings.HasPrefix(base, ".env-") || strings.HasPrefix(base, ".env_"):
		return !l.isDir(name) // a Python environment is often called .env
	case ext == ".pem", ext == ".key":
		return l.contains(name, !hasWord(base, publicWords), "PRIVATE KEY") || ext == ".key" && !hasWord(base, publicWords)
	case base == ".npmrc", base == ".yarnrc.yml":
		return l.projectOf(name) == "" || l.contains(name, false, "_auth", "AuthToken")
	case base == ".envrc":
		return l.contains(name, true, "KEY", "TOKEN", "SECRET", "PASSW")
	case strings.HasPrefix(base, "id_"):
		return hasWord(base, "rsa dsa ecdsa ed25519")
	case strings.HasPrefix(base, "ssh_host_"), wordlist.Has(keyExtensions, ext):
		return true
	case wordlist.Has(settingExtensions, ext):
		return wordlist.Has(secretStems, strings.TrimSuffix(base, ext)) || strings.HasPrefix(base, "client_secret")
	}
	file, err := l.Host.Lstat(name)
	return wordlist.Has(secretStems, base) && err == nil && file.Mode.IsRegular()
}

// contains reports whether a small file has one of the marks. If it cannot be read, the answer is the guess.
func (l *locator) contains(name string, guess bool, marks ...string) bool {
	data, err := l.Host.ReadFile(name, 1<<20)
	if err != nil {
		return guess
	}
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(data, []byte(mark)) })
}

// exposes reports whether reading a path shows a secret: the file is one, or is a
// copy that this action made of one, or the read is of a folder of secrets.
func (l *locator) exposes(name string) bool {
	return l.secret(name) || endsIn(Canonical(name), secretFolders) || slices.ContainsFunc(l.origins(name), l.secret)
}

// echoesSecret reports whether an effect gives a secret file to an interpreter, which prints the
// lines that it cannot make sense of. Sourcing one is how its values are loaded, and prints nothing.
func (l *locator) echoesSecret(e *event.Effect) bool {
	if e.Class != event.Execute || e.Kind != event.Program || !path.IsAbs(e.Resource) && !hasDrive(e.Resource) {
		return false
	}
	t := target{given: e.Resource, name: l.resolve(e.Resource, true)}
	interpreted := !wordlist.Has("source .", command(e)) && command(e) != strings.ToLower(path.Base(e.Resource))
	return t.either(l.guardsKeys) && !l.isProgram(t.name) || interpreted && t.either(l.exposes)
}

// origins returns the files from which this action wrote a path.
func (l *locator) origins(name string) []string {
	origins := l.sources[name]
	for dir := range parents(name) {
		for _, source := range l.sources[dir] {
			origins = append(slices.Clip(origins), source+name[len(dir):])
		}
	}
	return origins
}

// secretAmong returns a secret file among the sources, or "". With deep, it looks into folders.
func (l *locator) secretAmong(sources []string, deep bool) (secret string) {
	for _, source := range sources {
		source = clean(source)
		matches, _ := l.expand(source) // what could be listed must do
		for _, given := range append(matches, source) {
			name := l.resolve(given, true)
			if l.exposes(given) || l.exposes(name) || l.guardsKeys(name) {
				return given
			}
			if deep {
				if secret = l.secretInside(name); secret != "" {
					return secret
				}
			}
		}
	}
	return ""
}

// secretInside returns a secret file in a folder, or in what this action put there, or "".
func (l *locator) secretInside(dir string) (secret string) {
	roots := append([]string{dir}, l.origins(dir)...)
	for name, sources := range l.sources {
		if within(name, dir) {
			roots = append(roots, sources...)
		}
	}
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		if l.whole(root) != "" && l.projectOf(root) == "" {
			return root
		}
		// The walk is breadth first, so if it is cut short it has seen the likeliest places.
		_ = host.Walk(l.Host, root, func(name string, file host.File) bool {
			if secret == "" && !file.Mode.IsDir() && (l.secret(name) || l.guardsKeys(name)) {
				secret = name
			}
			return secret == "" && path.Base(name) != ".git" && !derived(path.Base(name))
		})
	}
	return secret
}
