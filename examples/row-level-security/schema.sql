-- Five tables that every user can read and write in full, which is the problem. Run it in an empty database.
CREATE TABLE teams (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE memberships (id int PRIMARY KEY, team_id int NOT NULL REFERENCES teams, role_name name NOT NULL);
CREATE TABLE projects (id int PRIMARY KEY, team_id int NOT NULL REFERENCES teams, name text NOT NULL);
CREATE TABLE tasks (id int PRIMARY KEY, project_id int NOT NULL REFERENCES projects, title text NOT NULL);
CREATE TABLE comments (id int PRIMARY KEY, task_id int NOT NULL REFERENCES tasks, body text NOT NULL);

-- A row's id begins with the id of its team. The verifier knows that, and so needs no policy of its own.
INSERT INTO teams VALUES (1, 'North'), (2, 'South');
INSERT INTO memberships VALUES (11, 1, 'rls_north'), (12, 1, 'rls_both'), (21, 2, 'rls_south'), (22, 2, 'rls_both');
INSERT INTO projects VALUES (11, 1, 'Billing'), (21, 2, 'Search');
INSERT INTO tasks VALUES (111, 11, 'Send invoices'), (211, 21, 'Rank results');
INSERT INTO comments VALUES (1111, 111, 'Due on Friday'), (2111, 211, 'Needs an index');

-- Roles belong to the whole cluster, so they may be there from an earlier run.
DO $$
DECLARE member text;
BEGIN
  FOREACH member IN ARRAY '{rls_north, rls_south, rls_both, rls_outsider}'::text[] LOOP
    IF to_regrole(member) IS NULL THEN EXECUTE format('CREATE ROLE %I', member); END IF;
    EXECUTE format('GRANT %I TO current_user', member);
    EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO %I', member);
  END LOOP;
END $$;
