-- The reply to !console used to be stored with its link. A link that is still unsent has to be asked for again.
DELETE FROM "outbox" WHERE turn_id IS NULL AND content ~ '/sign-in\?token=[0-9a-f]{64}';
