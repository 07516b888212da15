# The assembler includes these files, which the compiler's own list of dependencies does not know.
$(BUILD)/obj/tools/report/html/page.o: $(wildcard tools/report/html/viewer/*.js tools/report/html/viewer/*.css) tools/report/html/viewer/page.html
