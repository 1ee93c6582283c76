/** Every table, as text, so that a table added later is searched too. */
export async function everything(s) {
  const tables = await s.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  return JSON.stringify(
    await Promise.all(tables.map(({ tablename }) => s.sql(`SELECT row::text FROM "${tablename}" AS row`))),
  );
}
