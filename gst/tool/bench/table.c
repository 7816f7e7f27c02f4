#include "tool/bench/table.h"

#include "core/output.h"

struct SvTable {
  const char *name, *title;
  GPtrArray *rows; /* of string vectors, the headings first */
};

SvTable *sv_table_new(const char *name, const char *title, const char *headings) {
  SvTable table = {name, title, g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
  sv_table_row(&table, "%s", headings);
  return g_memdup2(&table, sizeof table);
}

void sv_table_row(SvTable *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  char **cells = g_strsplit(line, "|", -1);
  for (char **cell = cells; *cell; cell++)
    if (g_str_equal(*cell + (**cell == '-'), "nan"))
      **cell = '\0';
  g_ptr_array_add(table->rows, cells);
}

static const char *cell_at(const SvTable *table, guint row, guint column) {
  return ((char **)table->rows->pdata[row])[column];
}

/* Negative for a column of text, which is set flush left. */
static int width_of(const SvTable *table, guint column) {
  int width = 3;
  gboolean text = FALSE;
  for (guint row = 0; row < table->rows->len; row++) {
    const char *cell = cell_at(table, row, column);
    width = MAX(width, (int)strlen(cell));
    text |= row > 0 && cell[strspn(cell, "0123456789.-")];
  }
  return text ? -width : width;
}

static void print_markdown(const SvTable *table) {
  guint columns = g_strv_length(table->rows->pdata[0]);
  g_print("### %s\n\n", table->title);
  for (guint row = 0; row < table->rows->len; row++) {
    for (guint column = 0; column < columns; column++)
      g_print("| %*s ", width_of(table, column), cell_at(table, row, column));
    g_print("|\n");
    for (guint column = 0; row == 0 && column < columns; column++) {
      int width = width_of(table, column);
      g_autofree char *rule = g_strnfill(ABS(width) + 1, '-');
      g_print("|%s%c%s", rule, width > 0 ? ':' : '-', column + 1 == columns ? "|\n" : "");
    }
  }
  g_print("\n");
}

static char *to_csv(const SvTable *table) {
  GString *csv = g_string_new(NULL);
  for (guint row = 0; row < table->rows->len; row++)
    for (char **cell = table->rows->pdata[row]; *cell; cell++)
      g_string_append_printf(csv, strchr(*cell, ',') ? "\"%s\"%c" : "%s%c", *cell,
                             cell[1] ? ',' : '\n');
  return g_string_free(csv, FALSE);
}

void sv_table_finish(SvTable *table, SvBench *bench) {
  g_autofree char *path = g_strdup_printf("%s/%s.csv", bench->folder, table->name);
  g_autofree char *csv = to_csv(table);
  g_autoptr(GError) error = NULL;
  if (table->title)
    print_markdown(table);
  g_autofree char *heading = g_strndup(csv, strcspn(csv, ",\n"));
  const SvOutputKind kind = {"this table", {heading}, false};
  if (!sv_output_save(path, &kind, csv, strlen(csv), &error))
    sv_bench_fail(bench, "cannot write %s: %s", path, error->message);
  g_ptr_array_unref(table->rows);
  g_free(table);
}

void sv_bench_save_plot(SvBench *bench, const SvPlot *plot, const char *name) {
  g_autofree char *path = g_strdup_printf("%s/%s.svg", bench->folder, name);
  g_autoptr(GError) error = NULL;
  if (!sv_plot_save(plot, path, &error))
    sv_bench_fail(bench, "%s", error->message);
}
