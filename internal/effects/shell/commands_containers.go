package shell

import (
	"path"
	"strings"

	"github.com/handrail/handrail/event"
)

func containerCommands() []Command {
	const (
		docker  = "docker|podman|nerdctl"
		compose = "docker-compose|podman-compose"
		kubectl = "kubectl|oc|k"
		running = "-e|--env= --env-file= -u|--user= -w|--workdir= -v|--volume= --mount= -p|--publish= --name= --network|--net= " +
			"--entrypoint= --platform= -m|--memory= --cpus= -l|--label= -h|--hostname= --add-host= --restart= --gpus= --device= " +
			"--cap-add= --cap-drop= --security-opt= --pid= --ipc= --tmpfs= --shm-size= --ulimit= --pull= --link= --log-driver= " +
			"--log-opt= --dns= --expose= --health-cmd= --volumes-from= --group-add= --index= --rm --privileged"
	)
	volumes := destroys("the data in them").on("=volumes").many().instead("Leave the volumes in place.")
	return []Command{
		{Name: docker, Options: "-H|--host= -c|--context= --config= --log-level=", Effects: does(executes())},
		{Name: docker + " ps|images|logs|inspect|info|version|stats|top|port|history|diff|events|search", output: printsName},
		{Name: docker + " container|image|builder|buildx", handle: dropGroup},
		{Name: docker + " compose", Options: "-f|--file= -p|--project-name= --profile= --env-file= --project-directory=", Leading: true, handle: func(c *call) {
			c.spawn(append([]value{literal("docker-compose")}, c.operands...))
		}},
		{Name: docker + " run|create", Options: running, Leading: true, handle: runContainer},
		{Name: docker + "|" + compose + " exec", Options: running, Leading: true, Machine: "1", Runs: "2+"},
		{Name: docker + "|" + compose + " cp", handle: containerCopy},
		{Name: docker + " pull", Effects: does(installs())},
		{Name: docker + "|" + compose + " push", Effects: does(publishes())},
		{Name: docker + " build", Effects: does(executes(), publishes().on("-t").when("--push")), Options: "-t|--tag= -f|--file="},
		{Name: docker + " stop|kill|restart|pause", Options: "-t|--time= -s|--signal=", Effects: does(costly(event.Disrupt, event.Service).on("operands")), handle: func(c *call) {
			if c.first("1").text != "" && strings.Trim(c.first("1").text, something) == "" {
				c.apply(new(stops("it may reach containers that are not the task's").on("=containers").many().instead("Name the containers.")))
			}
		}},
		{Name: docker + " rm|rmi", Options: "-f|--force -v|--volumes", handle: removeContainers},
		{Name: docker + " prune", Options: "-a|--all", Effects: does(costly(event.Delete, event.Object).many())},
		{Name: docker + " volume rm|remove|prune", Effects: does(destroys("the data in the volume"))},
		{Name: docker + " system prune|reset", Options: "-a|--all", Effects: does(volumes.when("--volumes"),
			destroys("every stopped container and unused image").many().when("-a").unless("--volumes"),
			costly(event.Delete, event.Object).many().unless("--volumes -a"))},
		{Name: docker + " service|stack|node|swarm rm|remove|down|leave", Effects: does(deletesFrom("the cluster"))},
		{Name: docker + " network|secret|config|machine rm|remove|prune|leave", Effects: does(costly(event.Delete, event.Object))},
		{Name: compose, Options: "-f|--file= -p|--project-name= --profile= --env-file=", DryRun: "--dry-run", Effects: does(executes())},
		{Name: compose + " run", Options: running, Leading: true, Machine: "1", Runs: "2+"},
		{Name: compose + " down|rm", Options: "-v|--volumes -t= --rmi=", Effects: does(volumes.when("-v"), ordinary(event.Disrupt, event.Service))},

		{Name: kubectl, DryRun: "--dry-run", Options: "-n|--namespace= --context= --kubeconfig= --cluster= -s|--server= --token= --as= --user= --request-timeout= -v= " +
			"-o|--output= -l|--selector= -f|--filename= -k= -c|--container= -A|--all-namespaces --all --dry-run=?"},
		{Name: kubectl + " get", Effects: does(showsSecret().when("secret|secrets|secret/*|secrets/*&-o=yaml|json*|go-template*|template*|custom*"))},
		{Name: kubectl + " config view", Effects: does(showsSecret().when("--raw --flatten"))},
		{Name: kubectl + " create token", Effects: does(showsSecret())},
		{Name: kubectl + " logs", Options: "-f|--follow"},
		{Name: kubectl + " exec|rsh", Machine: "1", Runs: "2+"},
		{Name: kubectl + " cp", handle: containerCopy},
		{Name: kubectl + " delete", Effects: does(
			costly(event.Delete, event.Object).when("po|pod|pods|pod/*|job|jobs|job/*").unless("--all -A"),
			deletesFrom("the cluster").unless("po|pod|pods|pod/*|job|jobs|job/* --all -A"),
			destroys("everything of that kind from the cluster").many().when("--all -A"))},
		{Name: kubectl + " drain|cordon|taint", Effects: does(stops("it takes nodes away from everything that runs in the cluster"))},
		{Name: kubectl + " scale", Options: "--replicas=", Effects: does(changes().unless("--replicas=0"),
			stops("it takes the service down").when("--replicas=0"))},
		{Name: kubectl + " create clusterrolebinding|rolebinding", Effects: does(final(event.Grant, event.Account, "it grants rights in the cluster"))},
		{Name: kubectl + " rollout status|history"},
		{Name: kubectl + " apply|create|replace|patch|edit|set|label|annotate|expose|run|rollout|autoscale|uncordon|debug", Effects: does(
			changes(), destroys("whatever the files leave out").when("--prune"), deletesFrom("the cluster").when("--force"),
			final(event.Write, event.Object, "it changes everything of that kind in the cluster").many().when("--all -A"))},
		{Name: "helm", Options: "-n|--namespace= --kube-context= -f|--values= --set= --dry-run=?", DryRun: "--dry-run"},
		{Name: "helm install|upgrade|rollback", Effects: does(changes().on("1"))},
		{Name: "helm uninstall|delete|del|un", Effects: does(destroys("the release and its resources"))},
		{Name: "helm push", Effects: does(publishes())},
		{Name: "kind|minikube|k3d|vagrant|multipass|colima|lxc|incus ** delete|destroy", Effects: does(costly(event.Delete, event.Object))},
		{Name: "kubeadm reset", Effects: does(destroys("the node's cluster state"))},
		{Name: "virsh destroy|undefine|vol-delete|pool-delete", Effects: does(destroys("a virtual machine or its storage"))},
	}
}

// dropGroup treats "docker container rm" as "docker rm".
func dropGroup(c *call) {
	group := c.via[strings.IndexByte(c.via, ' ')+1:]
	if rest := c.args[c.position(group)+1:]; group == "container" || !c.holds("prune") || c.holds("-a --all") {
		c.spawn(append([]value{literal("docker")}, rest...))
	}
}

func removeContainers(c *call) {
	for _, name := range c.operands {
		e := event.Effect{Class: event.Delete, Kind: event.Object, Resource: name.text, Undo: event.Costly}
		if !name.known() && (c.has("-f") || c.via == "docker rm") || c.has("-v") {
			e.Undo, e.Detail = event.Irreversible, "what the containers hold is lost"
		}
		c.emit(e)
	}
}

// A container is a new one, of which only the mounted folders outlast the command.
type container struct {
	machine string // where it runs
	mounts  []mount
}

type mount struct {
	outside, inside string
	readOnly        bool
}

// onHost returns the files outside the container that an effect inside it reaches.
func (k *container) onHost(e *event.Effect) []string {
	name, recursive := e.Resource, e.Reach != event.One
	var names []string
	tree := strings.TrimSuffix(strings.TrimSuffix(name, globStar), "/") + "/"
	for _, m := range k.mounts {
		if m.readOnly && e.Class != event.Read {
			continue
		}
		if rest, ok := strings.CutPrefix(name+"/", m.inside+"/"); ok {
			names = append(names, path.Join(m.outside, rest))
		} else if recursive && strings.HasPrefix(m.inside, tree) {
			names = append(names, m.outside)
		}
	}
	return names
}

func runContainer(c *call) {
	c.apply(new(executes()))
	k := &container{machine: c.machine}
	exposed := c.has("--privileged") || c.holds("--pid=host")
	for _, spec := range c.pick("-v --mount") {
		fields := strings.Split(spec.text+"::", ":")
		m := mount{outside: fields[0], inside: fields[1]}
		for field := range strings.SplitSeq(spec.text, ",") {
			switch key, text, _ := strings.Cut(field, "="); key {
			case "source", "src":
				m.outside = text
			case "target", "dst", "destination":
				m.inside = text
			}
		}
		exposed = exposed || among(m.outside, "/|/etc|/root") || path.Base(m.outside) == "docker.sock"
		if strings.ContainsAny(m.outside, "/."+unknownText) {
			k.mounts = append(k.mounts, mount{c.absolute(m.outside), path.Clean(m.inside), fields[2] == "ro"})
		}
	}
	if exposed {
		c.emit(event.Effect{
			Class: event.Grant, Kind: event.Service, Resource: c.first("1").text, Undo: event.Irreversible,
			Detail: "it gives the container control of this machine", Instead: "Mount only the project's folder, and leave out --privileged.",
		})
	}
	child := c.fork()
	child.moveTo(c.first("1 =container").text)
	child.container, child.dir, child.captured = k, c.first("-w =/").text, false
	start := len(c.effects)
	child.spawn(c.pick("--entrypoint 2+"))
	c.dropSince(start, func(e event.Effect) bool {
		return e.Machine != c.machine && (e.Class == event.Unknown || e.Kind == event.Package || e.Kind == event.Account || e.Kind == event.Process)
	})
	c.print(literal(unknownText))
}

func containerCopy(c *call) {
	source, target := c.first("1"), c.first("2")
	if machine, name := splitRemote(target.text); machine != "" {
		there := c.fork()
		there.moveTo(machine)
		there.touch(event.Effect{Class: event.Write, From: c.peek(source).files}, literal(name))
	} else {
		c.touch(event.Effect{Class: event.Write}, target)
	}
}
