# The assembler includes these files, which the compiler's own list of dependencies does not know.
$(BUILD)/obj/tools/report/html/page.o: $(wildcard viewer/*.js viewer/*.css) viewer/page.html
