package shell

func windowsCommands() []Command { return nil }

func (c *call) powerShell(string) { c.unfamiliar(c.via) }

func (c *call) scan(language, string, []value) { c.unfamiliar(c.via) }
