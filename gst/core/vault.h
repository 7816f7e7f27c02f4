/* Memory for secrets. It is left out of core dumps, and out of swap as far as the limit on locked
 * memory allows. No setting of the process changes, so it serves applications too. */
#pragma once

#include <glib.h>

/* Zeroed, and aligned as malloc's. Any thread may call these. */
void *sv_vault_alloc(size_t size) G_GNUC_MALLOC G_GNUC_ALLOC_SIZE(1);
#define sv_vault_new(Type) ((Type *)sv_vault_alloc(sizeof(Type)))

/* Wipes and frees. Takes NULL. */
void sv_vault_free(void *memory);
