/* A sealer and an opener for each row of the cipher table. */
#include "elements/ciphers/base.h"
#include "elements/elements.h"

static void add_template(GstElementClass *klass, const char *name, GstPadDirection direction,
                         const char *caps_text) {
  g_autoptr(GstCaps) caps = gst_caps_from_string(caps_text);
  gst_element_class_add_pad_template(klass,
                                     gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
}

static void class_init(gpointer klass, gpointer row) {
  const SvCipher *cipher = row;
  gboolean seals = g_type_is_a(G_TYPE_FROM_CLASS(klass), sv_sealer_get_type());
  g_autofree char *title = g_strdup_printf("%s %s", cipher->name, seals ? "encoder" : "decoder");
  g_autofree char *summary = g_strdup_printf(
      "%s with %s", seals ? "Seals packets" : "Opens packets sealed", cipher->summary);
  g_autofree char *name = g_strconcat(cipher->name, seals ? "enc" : "dec", NULL);
  sv_cipher_element_class_set_cipher(klass, cipher, seals);
  GST_DEBUG_CATEGORY_INIT(((SvCipherElementClass *)klass)->debug, name, 0, summary);
  /* An opener takes whatever a socket gives, and counts what is not its own. */
  add_template(klass, "sink", GST_PAD_SINK, "ANY");
  add_template(klass, "src", GST_PAD_SRC, seals ? cipher->media_type : "ANY");
  gst_element_class_set_metadata(klass, title,
                                 seals ? "Filter/Network/Encryptor" : "Filter/Network/Decryptor",
                                 summary, "The gst-securevoice authors");
}

static gboolean register_row(GstPlugin *plugin, const SvCipher *cipher, GType base,
                             const char *suffix) {
  g_autofree char *name = g_strconcat(cipher->name, suffix, NULL);
  /* An instance's default name comes from this one, less "Gst". */
  g_autofree char *type_name = g_strdup_printf("Gst%c%s", g_ascii_toupper(name[0]), name + 1);
  GTypeQuery sizes;
  g_type_query(base, &sizes);
  GTypeInfo info = {.class_size = (guint16)sizes.class_size,
                    .class_init = class_init,
                    .class_data = cipher,
                    .instance_size = (guint16)sizes.instance_size};
  return gst_element_register(plugin, name, GST_RANK_NONE,
                              g_type_register_static(base, type_name, &info, G_TYPE_FLAG_FINAL));
}

gboolean sv_register_cipher_elements(GstPlugin *plugin) {
  for (const SvCipher *const *cipher = sv_ciphers; *cipher; cipher++)
    if (!register_row(plugin, *cipher, sv_sealer_get_type(), "enc") ||
        !register_row(plugin, *cipher, sv_opener_get_type(), "dec"))
      return FALSE;
  return TRUE;
}
