package shell

import (
	"strings"

	"github.com/handrail/handrail/event"
)

func cloudCommands() []Command {
	const (
		terraform = "terraform|tofu|terragrunt"
		// These share the shape "PROGRAM GROUP... VERB".
		platforms = "gcloud|az|doctl|hcloud|linode-cli|scw|oci|ibmcloud|openstack|eksctl|fly|flyctl|vercel|netlify|railway|wrangler|" +
			"supabase|firebase|heroku|serverless|sls|cdk|sam|sst|amplify|pulumi|neonctl|pscale|turso|argocd|flux|nomad|consul|stripe|eb"
	)
	teardown := destroys("all that is deployed, with its data,").on("=infrastructure").all().instead("Review what would go with `terraform plan -destroy`.")
	unreviewed := final(event.Write, event.Object, "it changes or replaces infrastructure with no review of the plan").on("=infrastructure")
	gone := deletesFrom("the cloud account")
	halts := stops("whatever relies on it fails until someone starts it again")
	access := final(event.Grant, event.Account, "it changes who has access to the cloud account")
	return []Command{
		{Name: terraform, Options: "-chdir= -destroy -auto-approve -target= -var= -var-file= -out= -raw -json", Effects: does(executes())},
		{Name: terraform + " ** plan|validate|show|fmt|init"},
		{Name: terraform + " ** destroy|destroy-all", Effects: does(teardown)},
		{Name: terraform + " ** apply", Effects: does(teardown.when("-destroy"), changes().unless("-destroy -auto-approve"),
			unreviewed.when("-auto-approve").unless("-destroy").
				instead("Run `terraform plan` and show the result first."))},
		{Name: terraform + " import|taint|untaint", Effects: does(changes())},
		{Name: terraform + " force-unlock", Effects: does(final(event.Write, event.Object, "it may corrupt the shared state"))},
		{Name: terraform + " state|workspace rm|push|delete", Effects: does(destroys("the record of what is deployed"))},
		{Name: terraform + " state mv|replace-provider", Effects: does(changes())},
		{Name: "ansible-playbook", Options: "-C|--check -i= -e= -l=", DryRun: "-C --syntax-check --list-tasks --list-hosts", Effects: does(changes())},
		{Name: "ansible", Options: "-C|--check -i= -m|--module-name= -a|--args= -u=", DryRun: "-C", Machine: "1", Shell: "-a", Effects: does(
			deletesFrom("those hosts").on("-a").when("-a=*state=absent*"), halts.on("-a").when("-a=*state=stopped* -m=*reboot"))},

		{Name: "aws", DryRun: "--dry-run --dryrun --generate-cli-skeleton", Options: "--profile= --region= --output= --query= --endpoint-url= " +
			"--color= --ca-bundle= --cli-read-timeout= --cli-connect-timeout= --exclude= --include= --acl= --desired-count|--desired-capacity="},
		{Name: "aws s3 cp|mv|sync", handle: bucketCopy, Effects: does(access.on("last").when("--acl=public*"))},
		{Name: "aws s3 rm|rb", Effects: does(gone.on("operands").deep("--recursive --force"))},
		{Name: "aws configure get", Effects: does(showsSecret().when("*secret* *token*"))},
		{Name: "aws ssm get-parameter*", Effects: does(showsSecret().when("--with-decryption"))},
		{Name: "aws * get-secret-value|batch-get-secret-value|get-login-password|get-session-token|get-authorization-token|export-credentials|decrypt|assume-role*", Effects: does(showsSecret())},
		{Name: "aws * ls|help|wait|scan|query|select|tail|presign|login|list*|describe*|get*|head*|lookup*|search*|filter*|batch-get*|validate*|simulate*|test*|update-kubeconfig"},
		{Name: "aws configure *", Effects: does(executes())},
		{Name: "aws * delete*|terminate*|purge*|deregister*|destroy*|batch-delete*|schedule-key-deletion|close-account|stop-logging", Effects: does(gone)},
		{Name: "aws iam create*|attach*|put*|add*|update*", Effects: does(access)},
		{Name: "aws * authorize-security-group*|put-bucket-policy|put-bucket-acl|put-object-acl|put-public-access-block|add-permission", Effects: does(access)},
		{Name: "aws * stop-instances|stop-db*|reboot*|disable*", Effects: does(halts)},
		{Name: "aws * stop*", Effects: does(costly(event.Disrupt, event.Service))},
		{Name: "aws * *", Effects: does(changes(), halts.when("--desired-count=0"))},

		{Name: "gsutil|s3cmd|rclone|azcopy|mc", DryRun: "--dry-run", Effects: does(executes())},
		{Name: "gsutil|s3cmd|rclone|azcopy|mc cp|mv|rsync|sync|copy|copyto|move|put|mirror", handle: bucketCopy},
		{Name: "gsutil|s3cmd|rclone|azcopy|mc|bq rm|rb|del|delete|deletefile|purge|remove", Effects: does(gone.deep("-r --recursive"))},
		{Name: "gcloud storage cp|mv|rsync", handle: bucketCopy},
		{Name: "bq query", SQL: "operands stdin"},

		{Name: platforms, DryRun: "--dry-run", Options: "--project= --region= --zone= --format= -a|--app= -g|--resource-group= -n|--name= --subscription= --command=", Effects: does(executes(), changes().when("--prod"))},
		{Name: "gcloud compute ssh", Machine: "1", Shell: "--command"},
		{Name: "gcloud secrets versions access", Effects: does(showsSecret())},
		{Name: "az keyvault secret show|download", Effects: does(showsSecret())},
		{Name: "az ** keys|credential list|show", Effects: does(showsSecret())},
		{Name: "gcloud logging read"},
		{Name: "gcloud compute|sql instances stop|reset|suspend", Effects: does(halts)},
		{Name: "gcloud sql backups restore", Effects: does(dropsData())},
		{Name: "az vm|aks|webapp stop|deallocate", Effects: does(halts.on("-n"))},
		{Name: "az role assignment create", Effects: does(access)},
		{Name: "heroku config|config:get", Effects: does(showsSecret())},
		{Name: "pulumi up", Options: "-y|--yes", Effects: does(changes(), unreviewed.when("-y").instead("Run `pulumi preview` and show the result first."))},
		{Name: "wrangler d1 execute", SQL: "--command"},
		{Name: "supabase db reset", Effects: does(dropsData())},
		{Name: platforms + " ** print-access-token|print-identity-token|get-access-token|auth:token", Effects: does(showsSecret())},
		{Name: platforms + " ** delete|delete-*|destroy|remove|rm|purge|down|terminate|uninstall|*:destroy|*:delete|*:reset", Effects: does(gone.on("operands --name --app"))},
		{Name: platforms + " ** add-iam-policy-binding|set-iam-policy", Effects: does(access)},
		{Name: platforms + " ** list|ls|show|describe|get|status|logs|preview|diff|config|login|dev"},
		{Name: platforms + " ** stop|restart|deallocate|reset", Effects: does(costly(event.Disrupt, event.Service))},
		{Name: platforms + " ** deploy|up|publish|push|create|update|set|put|apply|scale|promote|rollback|sync|patch|resize|*:set|*:unset|*:scale", Effects: does(changes())},

		{Name: "vault|bao ** get|read", Effects: does(showsSecret())},
		{Name: "vault|bao ** delete|destroy|disable|revoke|seal", Effects: does(destroys("stored secrets"))},
		{Name: "vault|bao ** put|write|patch", Effects: does(changes())},
		{Name: "op|bw|pass|gopass|doppler|infisical|secret-tool|keyring ** read|get|show|lookup|export|download", Effects: does(showsSecret())},
		{Name: "op|doppler|infisical run", Leading: true, Runs: "operands"},
		{Name: "security find-generic-password|find-internet-password|dump-keychain|export", Effects: does(showsSecret())},
		{Name: "security delete-*", Effects: does(destroys("stored credentials"))},
		{Name: "restic|borg|velero|tmutil ** forget|prune|delete|deletelocalsnapshots", DryRun: "--dry-run", Effects: does(destroys("backups"))},
	}
}

// bucketCopy handles a copy to, from or between object stores.
func bucketCopy(c *call) {
	remote := func(v value) bool { machine, _ := splitRemote(v.text); return machine != "" }
	target := c.first("last")
	for _, source := range c.pick("but-last") {
		if remote(target) {
			data := literal(unknownText)
			if !remote(source) {
				data = c.upload(source)
			}
			c.transmit(target, data)
			continue
		}
		c.transmit(source, value{})
		if target.text == "-" {
			c.download(source, target)
		} else {
			c.write(target, unknown(origin{traits: downloaded}), false)
		}
	}
	mirrors := c.holds("--delete -d --remove --delete-unmatched-destination-objects") || strings.HasPrefix(c.via, "rclone sync")
	if source := c.first("1"); matchesAny("* mv|* move", c.via) && !remote(target) && remote(source) {
		c.apply(new(deletesFrom("the bucket").on("1").deep("-r --recursive").instead("Copy it instead.")))
	}
	if mirrors && remote(target) {
		c.apply(new(destroys("whatever the source lacks").on("last").many()))
	} else if mirrors {
		c.remove(target, event.Many)
	}
}
