# Manual pages and bash completion. Both come from --help, and so from the tables of options.
MANUAL := $(BUILD)/share/man/man1/jitagent.1
COMPLETIONS := $(addprefix $(BUILD)/share/bash-completion/completions/,$(notdir $(TOOLS)))

all: $(MANUAL) $(COMPLETIONS)

$(MANUAL): $(TOOLS) manual/write-pages.sh manual/page.awk $(wildcard manual/about/*)
	manual/write-pages.sh $(BUILD)/bin $(@D)

$(COMPLETIONS): manual/completion.bash
	@mkdir -p $(@D)
	cp $< $@
