(* Facts about the notions of stability that hold whatever the errors are. *)

Require Export Lists.

Notation ignores_order error := (forall n : R, Proper (@Permutation R ==> @eq R) (error n)).

Definition seated (C : coalition) := map (fun n => (n, C)) C.

Lemma sizes_seated C : map fst (seated C) = C.
Proof. unfold seated. rewrite map_map. apply map_id. Qed.

Lemma seats_cons C P : seats (C :: P) = seated C ++ seats P.
Proof. easy. Qed.

Lemma sizes_of_seats P : map fst (seats P) = concat P.
Proof. induction P; [easy|]. rewrite seats_cons, map_app, sizes_seated. simpl. congruence. Qed.

Lemma in_seats n C P : In (n, C) (seats P) <-> In C P /\ In n C.
Proof.
  unfold seats. rewrite in_flat_map. split; [now intros (? & ? & (? & [= -> ->] & ?)%in_map_iff)|].
  intros (? & ?). exists C. split; [easy | apply in_map_iff; eauto].
Qed.

#[export] Instance seats_proper : Proper (@Permutation coalition ==> @Permutation _) seats.
Proof. apply Permutation_flat_map. Qed.

Lemma core_stable_is_rational error P : core_stable error P -> Forall (rational error) P.
Proof.
  intros H. apply Forall_forall. intros C HC n Hn. apply Rnot_lt_le. intros Hgain.
  destruct (take_out (n, C) (seats P)) as (rest & E); [now apply in_seats|].
  apply (H [(n, C)] rest E). split; [easy | now constructor].
Qed.

(* The mover and its hosts. *)
Lemma seats_of_a_move A B rest x P : Permutation P (A :: B :: rest) -> In x A ->
  exists others, Permutation (seats P) (((x, A) :: seated B) ++ others).
Proof.
  intros E Hx. destruct (take_out (x, A) (seated A)) as (A' & EA); [apply in_map_iff; eauto|].
  exists (A' ++ seats rest). rewrite E, !seats_cons, EA. simpl. constructor. apply Permutation_app_swap_app.
Qed.

Lemma sizes_of_a_cut players P S rest : partition_of players P -> Permutation (seats P) (S ++ rest) ->
  Permutation players (map fst S ++ map fst rest).
Proof. intros (E & _) E'. now rewrite <- map_app, <- E', sizes_of_seats. Qed.

Lemma seat_of_a_cut P S rest n C : Permutation (seats P) (S ++ rest) -> In (n, C) S ->
  In C P /\ In n C /\ In n (map fst S).
Proof.
  intros E H. apply and_assoc. split; [apply in_seats; rewrite E; auto with datatypes | now apply (in_map fst) in H].
Qed.

Lemma one_coalition_is_everyone players P : partition_of players P -> length P = 1%nat ->
  exists C, P = [C] /\ Permutation players C.
Proof. intros (E & _) ?. destruct P as [|C [|]]; try easy. exists C. split; [easy | permutation]. Qed.

Lemma grand_partition players : players <> [] -> partition_of players [players].
Proof. split; [permutation | now intros [|]]. Qed.

Section Notions.
  Variable error : R -> coalition -> R.

  (** * The strict core lies within both notions *)

  Definition strictly_stable P := forall S rest, Permutation (seats P) (S ++ rest) ->
    (forall n C, In (n, C) S -> error n (map fst S) <= error n C) ->
    forall n C, In (n, C) S -> error n C <= error n (map fst S).

  Lemma strictly_stable_is_core_stable P : strictly_stable P -> core_stable error P.
  Proof.
    intros H S rest E (Hne & Hgain). rewrite Forall_forall in Hgain. destruct S as [|[n C] S]; [easy|].
    apply (Rlt_not_le _ _ (Hgain (n, C) (in_eq _ _))), (H _ _ E); [intros m D ?%Hgain; lra | now left].
  Qed.

  Lemma strictly_stable_is_individually_stable P : strictly_stable P -> individually_stable error P.
  Proof.
    intros H. split; [now apply core_stable_is_rational, strictly_stable_is_core_stable|].
    intros A B rest x E Hx (Hgain & Hwelcome). destruct (seats_of_a_move A B rest x P E Hx) as (others & E').
    specialize (H _ _ E'). cbn [map fst] in H. rewrite sizes_seated in H. apply (Rlt_not_le _ _ Hgain), H; [|now left].
    intros m D [[= <- <-] | (? & [= -> <-] & ?)%in_map_iff]; [lra | auto].
  Qed.

  Lemma one_coalition_is_stable C : rational error C -> individually_stable error [C].
  Proof. split; [auto | now intros A B rest n ?%Permutation_length]. Qed.

  (** * When the core is one partition *)

  Hypothesis any_order : ignores_order error.

  Lemma grand_in_the_core players P : partition_of players P -> length P = 1%nat ->
    (forall S T, Permutation players (S ++ T) -> S <> [] -> T <> [] ->
      exists n, In n S /\ error n players <= error n S) ->
    core_stable error P.
  Proof.
    intros HP Hone H S rest E (Hne & Hgain). rewrite Forall_forall in Hgain.
    pose proof (sizes_of_a_cut _ _ _ _ HP E) as Ecut. destruct (one_coalition_is_everyone _ _ HP Hone) as (C & -> & EC).
    assert (Hloser : exists n, In n (map fst S) /\ error n players <= error n (map fst S)).
    { destruct rest; [|apply (H _ _ Ecut); now destruct S]. destruct S as [|[n D] S]; [easy|].
      exists n. rewrite app_nil_r in Ecut. rewrite Ecut. split; [now left | lra]. }
    destruct Hloser as (? & ([n D] & <- & Hn)%in_map_iff & Hle).
    destruct (seat_of_a_cut _ _ _ _ _ E Hn) as ([<- | []] & _). apply Hgain in Hn. rewrite EC in Hle. simpl in Hle. lra.
  Qed.

  Lemma only_grand_in_the_core players : players <> [] ->
    (forall S T n, Permutation players (S ++ T) -> In n S -> T <> [] -> error n players < error n S) ->
    only_grand (core_stable error) players.
  Proof.
    intros Hne H P HP. split.
    - intros Hcore. destruct (Nat.eq_dec (length P) 1); [easy|]. destruct HP as (E & Hnil).
      destruct (Hcore (seats P) []); [now rewrite app_nil_r|]. split.
      + intros E'. rewrite <- sizes_of_seats, E' in E. now apply Permutation_sym, Permutation_nil in E.
      + apply Forall_forall. intros [m C] ((rest & EP)%take_out & Hm)%in_seats. rewrite sizes_of_seats, <- E.
        apply (H C (concat rest)); [now rewrite E, EP | easy |]. rewrite EP in Hnil. apply Permutation_length in EP.
        destruct rest as [|[|] rest]; [easy | simpl in Hnil; tauto | easy].
    - intros Hone. apply (grand_in_the_core players); try easy. intros [|n S] T E ? ?; [easy|].
      exists n. split; [now left | left; apply (H _ T); auto with datatypes].
  Qed.

  Lemma only_local_in_the_core players :
    (forall n D, incl (n :: D) players -> D <> [] -> error n [n] < error n (n :: D)) ->
    only_local (core_stable error) players.
  Proof.
    intros H P HP. rewrite Forall_forall. split.
    - intros Hrational%core_stable_is_rational C HC. rewrite Forall_forall in Hrational. destruct HP as (E & Hnil).
      destruct C as [|n [|m D]]; try easy. apply Hrational in HC as Hstays. specialize (Hstays n (in_eq _ _)).
      apply Rle_not_lt in Hstays as []. apply H; [|easy]. intros x Hx. rewrite E. apply in_concat. eauto.
    - intros Hsingle S rest E (Hne & Hgain). destruct S as [|[n C] S]; [easy|]. apply Forall_inv in Hgain.
      destruct (seat_of_a_cut _ _ _ n C E (in_eq _ _)) as (?%Hsingle & Hn & _).
      destruct C as [|? [|]]; try easy. destruct Hn as [-> | []]. cbn [map fst] in Hgain.
      destruct (empty_or_not S) as [-> | ?]; [simpl in Hgain; lra|]. apply (Rlt_asym _ _ Hgain), H; [|now destruct S].
      intros x Hx. rewrite (sizes_of_a_cut _ _ _ _ HP E). now apply in_or_app; left.
  Qed.
End Notions.
