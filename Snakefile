# source -> collection -> split -> features -> alignment or metric -> scores -> metrics -> report


configfile: f"{workflow.basedir}/config/config.yaml"
configfile: f"{workflow.basedir}/config/sources.yaml"


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/features.smk"
include: "rules/skl_crm.smk"
include: "rules/csml.smk"
include: "rules/models.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"
include: "rules/studies.smk"


rule all:
    default_target: True
    input:
        final_outputs,


# The same outputs from the two papers' own methods and their controls alone.
rule papers:
    input:
        final_outputs,
