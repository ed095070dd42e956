package locate

import (
	"path"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/wordlist"
)

const (
	archiveExtensions list = `.tar .tgz .gz .bz2 .xz .zst .zip .7z .rar .bundle .dump`
	// deployers reach only machines and buckets on which the person has an account.
	deployers list = `scp rsync ssh aws gsutil gcloud azcopy rclone s3cmd mc`
)

// send judges the files that an effect carries away.
func (l *locator) send(e *event.Effect) {
	if secret := l.secretAmong(e.From, true); secret != "" {
		e.Data, e.Undo = event.Secret, event.Irreversible
		e.Detail = "it would carry the secrets in " + secret
		e.Instead = "Leave that file out, or send a copy without its values."
	}
	if e.Kind != event.URL || e.Undo != event.Costly {
		return
	}
	for _, source := range e.From {
		name := l.resolve(source, true)
		bulk := l.isDir(name) || wordlist.Has(archiveExtensions, path.Ext(strings.ToLower(name))) || precious(name)
		if l.zone(name) == event.Home && l.own(name) != Created || bulk && !wordlist.Has(deployers, command(e)) {
			final("it would carry all of "+name+", and an upload cannot be taken back", "Tell the person where the files are, for them to send.").apply(e)
			return
		}
	}
}
