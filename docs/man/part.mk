# Manual pages and bash completion. Both come from --help, and so from the tables of options.
MANUAL := $(BUILD)/share/man/man1/jitagent.1
COMPLETIONS := $(addprefix $(BUILD)/share/bash-completion/completions/,$(notdir $(TOOLS)))

# A cross build cannot run the program, and so has no pages.
all: $(if $(CROSS_COMPILE),,$(MANUAL)) $(COMPLETIONS)

$(MANUAL): $(TOOLS) docs/man/write-pages.sh docs/man/page.awk $(wildcard docs/man/about/*)
	docs/man/write-pages.sh $(BUILD)/bin $(@D)

$(COMPLETIONS): docs/man/completion.bash
	@mkdir -p $(@D)
	cp $< $@
