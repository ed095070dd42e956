package effects

import (
	"cmp"
	"strings"

	"github.com/handrail/handrail/event"
)

// aim adds the effect once for each of the call's targets.
func (c *call) aim(e event.Effect, words []string, args *roles) {
	before := len(c.Effects)
	local := len(args.paths) > 0 && !hasAny(words, "git", "github", "repo", "repository", "s3", "drive", "cloud") && c.args["repo"] == nil
	if e.Class == event.Send || local && (e.Class == event.Grant || len(args.urls) > 0) {
		for _, name := range args.paths {
			e.From = append(e.From, c.abs(name))
		}
	} else if local && e.Kind == "" && e.Class != event.Pay {
		c.files(e, words, args)
	}
	if args.destination != "" && e.Class == event.Read {
		c.addPath(args.destination, event.Effect{Class: event.Write})
	}
	for _, url := range args.urls {
		switch e := e; {
		case e.Class == event.Read || e.Class == event.Unknown || e.Kind == event.Element && args.typed == "":
			c.addURL(url, event.Effect{Class: event.Fetch, Content: e.Content})
		case e.Kind == event.Element || e.Kind == event.Account && e.Class == event.Execute:
			c.addURL(url, event.Effect{Class: event.Send, Content: e.Content})
		case e.Class == event.Write && !e.Consequential() && !hasAny(words, "webhook", "hook", "callback", "subscription", "remote", "forwarding"):
			// A link in a note or a bookmark is not visited.
		default:
			if e.Class == event.Write {
				e.Class, e.Undo = event.Send, event.Costly
			}
			c.addURL(url, e)
		}
	}
	// An address in a form is one of its values, and the form's URL is where it goes.
	isForm := len(args.urls) > 0 && hasAny(words, "form", "submit")
	if e.Class != event.Read && e.Class != event.Execute && e.Kind != event.Element && !isForm {
		for _, recipient := range args.recipients {
			to := e
			to.Kind, to.Resource = event.Recipient, recipient
			// Adding people to an event or a document writes to them.
			if e.Class == event.Write && !e.Consequential() && strings.Contains(recipient, "@") && !hasAny(words, "draft", "contact") && c.Verb != "draft" {
				to.Class, to.Undo = event.Send, event.Costly
			}
			c.add(to)
		}
	}
	switch {
	case e.Kind == event.Element:
		e.Resource, e.Content = args.element, args.typed
	case len(c.Effects) > before:
		return
	default:
		e.Kind, e.Resource = cmp.Or(e.Kind, event.Object), cmp.Or(args.object, strings.Join(args.paths, " "))
	}
	c.add(e)
}

// files adds the effects of a tool that works on local files.
func (c *call) files(e event.Effect, words []string, args *roles) {
	if hasAny(words, "dir", "directory", "folder", "tree") || c.args["recursive"] == true {
		e.Reach = max(e.Reach, event.Many)
	}
	for _, name := range args.paths {
		switch {
		case args.destination != "" && e.Class == event.Write:
			c.addPath(args.destination, event.Effect{Class: event.Write, Replaces: true, From: []string{c.abs(name)}})
			if c.Verb != "copy" {
				c.addPath(name, event.Effect{Class: event.Delete, From: []string{c.abs(args.destination)}})
			}
		case e.Class == event.Write && c.Verb == "edit":
			c.edit(name)
		case e.Class == event.Write:
			content := args.body
			if old, ok := c.env.Script(c.abs(name)); ok && c.Verb == "append" {
				content = old + content
			}
			c.addPath(name, event.Effect{Class: event.Write, Replaces: c.Verb != "append" && content != "", Content: content})
		case e.Class == event.Delete:
			c.addPath(name, event.Effect{Class: event.Delete, Reach: e.Reach})
		case e.Class == event.Read && (c.Verb == "list" || e.Reach != event.One || hasAny(words, "info", "stat", "exist")):
			c.add(event.Effect{Class: event.Read, Kind: event.Object, Resource: name})
		default:
			if c.addPath(name, event.Effect{Class: event.Read}); e.Class != event.Read {
				e.Kind, e.Resource = event.Object, name
				c.add(e)
			}
		}
	}
}
